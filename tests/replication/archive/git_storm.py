"""Devices that write, retire and forget at once through one git remote, and are killed at it."""

import multiprocessing
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random

from lorelog import ArchiveError, Memory, NotFoundError, limits
from lorelog_replication import Archive
from lorelog_replication.archive import blob, sealing
from tests.archives import digests, scope_id
from tests.replication.storages.git_hosts import git

_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload([__name__, "lorelog_replication.storages.git"])
# Starting a process polls all the others, and so could take the exit code that a join waits for.
_polling = threading.Lock()


def storm(team, name, remote, *, lives, steps):
    """Each device is killed in all of its lives but the last. Returns what the devices did."""
    for memory in team:
        with Archive.open(memory, name) as archive:
            archive.add()
    with ThreadPoolExecutor(len(team)) as threads:
        each = threads.map(lambda memory: _lives(memory.home, lives, steps), team)
        told = [one for some in each for one in some]
    for memory in [*team, *team]:
        with Archive.open(memory) as archive:
            assert archive.flush().problems == []

    def texts(verb):
        return {text for done, text in told if done == verb}

    held = {entry.text for retired in (False, True) for entry in team[0].list(retired=retired)}
    kept = texts("wrote") - texts("will forget")
    assert len({digests(memory)["team"] for memory in team}) == 1
    assert kept <= held
    assert texts("forgot")
    assert not texts("forgot") & held
    git(remote, "gc", "--prune=now")
    for repository in (remote, *(next(m.home.glob("archive.cache/*")) for m in team)):
        bodies = bodies_in(repository, team[0])
        assert all(text.encode() in bodies for text in kept)
        assert not any(text.encode() in bodies for text in texts("forgot"))
    return told


def bodies_in(repository, memory):
    """All team text that a member can decrypt of any object there, reachable or not."""
    with Archive.open(memory) as archive, archive.state.db.read():
        secrets = archive.state.heads.secrets(scope := scope_id(memory, "team"))
    command = ["git", "--git-dir", repository, "cat-file", "--batch-all-objects", "--batch"]
    rest, found = subprocess.run(command, capture_output=True, check=True).stdout, []
    while rest:
        header, _, rest = rest.partition(b"\n")
        size = int(header.split()[2])
        data, rest = rest[:size], rest[size + 1 :]
        with suppress(sealing.UnreadableError):
            found += (b for run in blob.unpack(data, secrets, scope) for b in run.columns.bodies)
    return b"".join(found)


def _lives(home, lives, steps):
    told, random = [], Random(home.name)
    for life in range(lives):
        ours, theirs = _processes.Pipe(duplex=False)
        process = _processes.Process(target=_work, args=(home, life, steps, theirs))
        with _polling:
            process.start()
        theirs.close()
        flushes_left = random.randint(1, steps) if life < lives - 1 else steps + 1
        with ours, suppress(EOFError):
            while True:
                told.append(ours.recv())
                flushes_left -= told[-1][0] == "will flush"
                if flushes_left == 0:
                    flushes_left = -1
                    time.sleep(random.uniform(0, 0.3))
                    process.kill()
        with _polling:
            process.join()
        assert process.exitcode in (0, -9), process.exitcode
    return told


def _work(home, life, steps, pipe):
    random = Random(f"{home.name} {life}")
    limits.MAX_SMALL_BLOBS = 4  # so that they also compact at once
    with Memory.open(home, embedder="keyword") as memory, Archive.open(memory) as archive:
        for step in range(steps):
            for number in range(2):
                text = f"<{home.name} {life} {step} {number}>"
                memory.remember(text, scope="team")
                pipe.send(("wrote", text))
            retired, doomed = random.sample(memory.list(), 2)
            memory.retire(retired.id)
            if step % 2:
                pipe.send(("will forget", doomed.text))
                with suppress(NotFoundError):
                    memory.forget(doomed.id)
                pipe.send(("forgot", doomed.text))
            pipe.send(("will flush", None))
            try:
                archive.sync()
            except ArchiveError as error:  # It may lose too many races, and then tries later.
                pipe.send(("failed", str(error)))
