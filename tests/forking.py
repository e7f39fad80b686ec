"""Runs `lorelog` in a fork of an interpreter that has already imported it.

Imports take most of a short command's time. A fork is still a process of its own, with its own
variables, folder, pipes and exit code, and it goes through the program's real entry point.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

PACKAGES = ("lorelog", "lorelog_replication", "lorelog_cli")
# These would run the program, or load libraries that read variables as they are imported.
NOT_IMPORTED = ("__main__", "embedders.", "mcp_server")
READ_AT_START = ("PYTHON", "LANG", "LC_")  # by the interpreter, so a fork cannot change them

_parents = {}


def run(arguments, variables, cwd, input, timeout):
    """As `subprocess.run`. None if the interpreter is busy for another thread."""
    key = frozenset(item for item in variables.items() if item[0].startswith(READ_AT_START))
    parent = _parents.setdefault(key, _Parent())
    if not parent.lock.acquire(blocking=False):
        return None
    try:
        return parent.run(arguments, variables, cwd, input, timeout)
    finally:
        parent.lock.release()


class _Parent:
    def __init__(self):
        self.lock, self._socket = threading.Lock(), None

    def run(self, arguments, variables, cwd, input, timeout):
        if self._socket is None:
            self._start(variables)
        (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = (os.pipe() for _ in "012")
        os.umask(umask := os.umask(0o022))
        socket.send_fds(self._socket, [b"!"], [stdin, stdout, stderr])
        for theirs in (stdin, stdout, stderr):
            os.close(theirs)
        request = [arguments, variables, str(Path(cwd).absolute()), umask]
        self._socket.sendall(json.dumps(request).encode() + b"\n")
        pid = int(self._answers.readline())
        with ThreadPoolExecutor(4) as pool:
            code = pool.submit(self._answers.readline)
            pool.submit(_write, to_stdin, input or "")
            outputs = [pool.submit(_read, ours) for ours in (from_stdout, from_stderr)]
            try:
                results = int(code.result(timeout)), *(one.result(timeout) for one in outputs)
            finally:
                if not code.done():
                    os.kill(pid, signal.SIGKILL)
        return subprocess.CompletedProcess(tuple(arguments), *results)

    def _start(self, variables):
        self._socket, theirs = socket.socketpair()
        self._answers = self._socket.makefile("rb")
        with theirs:
            # Python sets up its streams for pipes, which is what each fork will have.
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            command = [sys.executable, "-P", __file__, str(theirs.fileno())]
            self._process = subprocess.Popen(
                command, env=variables, cwd="/", pass_fds=[theirs.fileno()], **pipes
            )
        atexit.register(self._stop)
        assert self._answers.readline(), self._process.communicate()[1].decode()

    def _stop(self):
        self._answers.close()
        self._socket.close()
        self._process.communicate()


def _write(descriptor, text):
    with suppress(BrokenPipeError), os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(text)


def _read(descriptor):
    with os.fdopen(descriptor, encoding="utf-8") as file:
        return file.read()


def _import(name):
    module = importlib.import_module(name)
    for inner in pkgutil.iter_modules(getattr(module, "__path__", ()), f"{name}."):
        if not any(part in inner.name for part in NOT_IMPORTED):
            _import(inner.name)


def _serve(tests):
    """Returns in each fork, with what it is to run."""
    tests.sendall(b"ready\n")
    while pipes := socket.recv_fds(tests, 1, 3)[1]:
        with tests.makefile("rb") as lines:
            request = json.loads(lines.readline())
        if pid := os.fork():
            for pipe in pipes:
                os.close(pipe)
            tests.sendall(b"%d\n" % pid)
            tests.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        else:
            return pipes, *request
    sys.exit()


def _exit_without_unloading(codes):
    """It runs after the program's threads and exit handlers. Unloading would copy every page."""
    for code in codes:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


def _main():
    atexit.register(_exit_without_unloading, codes := [])
    for package in PACKAGES:
        _import(package)
    gc.freeze()
    with socket.socket(fileno=int(sys.argv[1])) as tests:
        pipes, sys.argv[1:], variables, cwd, umask = _serve(tests)
    for number, pipe in enumerate(pipes):
        os.dup2(pipe, number)
        os.close(pipe)
    os.environ.clear()
    os.environ.update(variables)
    time.tzset()
    os.umask(umask)
    os.chdir(cwd)
    try:
        runpy.run_module("lorelog_cli", run_name="__main__", alter_sys=True)
        codes.append(0)
    except SystemExit as exit:
        if isinstance(exit.code, int | None):
            codes.append(exit.code or 0)
        raise


if __name__ == "__main__":
    _main()
