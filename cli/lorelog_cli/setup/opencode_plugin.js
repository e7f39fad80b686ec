// Passes OpenCode's events to `lorelog-hook` in Claude Code's form, and adds what it answers.
// Whatever goes wrong here, OpenCode goes on as if there were no plug-in.
import { execFile } from "node:child_process"

const [PROGRAM, ...ARGUMENTS] = HOOK_COMMAND
const TIMEOUT_MS = 10_000

export const Lorelog = async ({ client, directory }) => {
  const parents = new Map() // A subagent has a session of its own, which names its parent.
  const blocks = new Map() // The memory block of each session, as a promise.
  const replies = new Map() // The latest text that the model wrote in each session.

  const topOf = async (id) => {
    if (!parents.has(id)) parents.set(id, (await client.session.get({ path: { id } })).data?.parentID)
    return parents.get(id) ? topOf(parents.get(id)) : id
  }

  const send = async (name, id, fields) => {
    const top = await topOf(id)
    const event = { hook_event_name: name, session_id: top, cwd: directory, ...fields }
    if (top !== id) event.agent_id = id
    const printed = await new Promise((resolve) => {
      const hook = execFile(PROGRAM, ARGUMENTS, { timeout: TIMEOUT_MS }, (_, out) => resolve(out))
      hook.stdin.on("error", () => {}).end(JSON.stringify(event))
    })
    const { systemMessage: message, hookSpecificOutput } = JSON.parse(printed || "{}")
    if (message) client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {})
    return hookSpecificOutput?.additionalContext
  }

  const start = (id, source) => blocks.set(id, send("SessionStart", id, { source }).catch(() => {}))

  const hooks = {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!blocks.has(sessionID) && (await topOf(sessionID)) === sessionID) start(sessionID, "startup")
      await blocks.get(sessionID)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      const prompt = typed.map((part) => part.text).join("\n")
      const text = await send("UserPromptSubmit", sessionID, { prompt, prompt_id: message.id })
      // A synthetic part goes to the model and is not shown. Parts are ordered by their ids.
      const id = `${typed.at(-1).id}-lorelog`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const block = await blocks.get(sessionID)
      if (block) system.push(block)
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const isMcp = Array.isArray(result.content)
      const text = await send("PostToolUse", sessionID, {
        tool_name: isMcp ? `mcp_${tool}` : tool,
        tool_use_id: callID,
        tool_input: args,
        tool_response: { output: result.output, exit_code: result.metadata?.exit },
      })
      if (!text) return
      if (isMcp) result.content.push({ type: "text", text })
      else result.output += `\n\n${text}`
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => replies.set(sessionID, text),
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = await topOf(sessionID)
    },
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID
      if (!blocks.has(id)) return
      if (type === "session.compacted") start(id, "compact")
      if (type === "session.idle") await send("Stop", id, { last_assistant_message: replies.get(id) })
    },
  }
  const quietly = ([name, hook]) => [name, (...given) => hook(...given).then(() => {}, () => {})]
  return Object.fromEntries(Object.entries(hooks).map(quietly))
}
