// Hypercore's source and receiver, for `hypercore_ends.py`. Each prints one line of JSON.
const fs = require('fs')
const net = require('net')
const path = require('path')
const Hypercore = require('hypercore')

const HOST = '127.0.0.1'
// Over TCP it would otherwise ask for only 48 blocks at a time.
const INFLIGHT = [512, 512]

const say = (value) => console.log(JSON.stringify(value))
const secondsSince = (start) => (performance.now() - start) / 1000
const peakBytes = () => process.resourceUsage().maxRSS * 1024

async function serve (folder) {
  const records = fs.readFileSync(path.join(folder, 'records'), 'utf8').split('\n')
  const core = new Hypercore(path.join(folder, 'core'))
  await core.append(records.map((record) => Buffer.from(record, 'hex')))
  const server = net.createServer({ noDelay: true }, (socket) => {
    const stream = core.replicate(false)
    socket.on('error', () => stream.destroy())
    stream.on('error', () => socket.destroy())
    socket.pipe(stream).pipe(socket)
  })
  server.listen(0, HOST, () => say(`${server.address().port}/${core.key.toString('hex')}`))
  process.stdin.on('end', () => process.exit()).resume() // when the benchmark's process ends
}

async function receive (folder, address) {
  const [port, key] = address.split('/')
  const options = { inflightRange: INFLIGHT }
  const core = new Hypercore(path.join(folder, 'core'), Buffer.from(key, 'hex'), options)
  await core.ready()
  const idle = peakBytes()
  const start = performance.now()
  const socket = net.connect({ port, host: HOST, noDelay: true })
  socket.pipe(core.replicate(true)).pipe(socket)
  await core.update({ wait: true })
  await core.download({ start: 0, end: core.length }).done()
  const durable = secondsSince(start)
  const durablePeak = peakBytes()
  await core.get(0, { wait: false })
  const figures = [durable, secondsSince(start), socket.bytesRead + socket.bytesWritten]
  figures.push(idle, durablePeak, peakBytes())
  const records = []
  for (let at = 0; at < core.length; at += 1000) {
    const some = Array.from({ length: Math.min(1000, core.length - at) }, (_, i) => at + i)
    records.push(...await Promise.all(some.map((index) => core.get(index, { wait: false }))))
  }
  fs.writeFileSync(path.join(folder, 'records'), records.map((r) => r.toString('hex')).join('\n'))
  await core.close()
  say(figures)
  process.exit()
}

async function restart (folder) {
  const start = performance.now()
  const core = new Hypercore(path.join(folder, 'core'))
  if (!await core.get(0, { wait: false })) throw new Error('the first entry is not stored')
  say(secondsSince(start))
  await core.close()
}

const [end, ...given] = process.argv.slice(2)
;({ serve, receive, restart })[end](...given)
