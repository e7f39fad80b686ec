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
import select
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

PACKAGES = ("lorelog", "lorelog_replication", "lorelog_cli")
# These would run the program, or load libraries that read variables as they are imported.
NOT_IMPORTED = ("__main__", "embedders.")
READ_AT_START = ("PYTHON", "LANG", "LC_")  # by the interpreter, so a fork cannot change them

_parents = {}


class Fork:
    """As much of `subprocess.Popen` as most tests need. `stderr=None` keeps the test's own."""

    def __init__(self, arguments, variables, cwd, stderr=subprocess.PIPE):
        self.returncode = None
        (stdin, to_stdin), (from_stdout, stdout) = os.pipe(), os.pipe()
        from_stderr, stderr = os.pipe() if stderr else (os.open(os.devnull, os.O_RDONLY), os.dup(2))
        self.stdin = os.fdopen(to_stdin, "w", encoding="utf-8")
        self.stdout = os.fdopen(from_stdout, encoding="utf-8")
        self.stderr = os.fdopen(from_stderr, encoding="utf-8")
        self._socket, theirs = socket.socketpair()
        passed = [stdin, stdout, stderr, theirs.detach()]
        socket.send_fds(_parent_for(variables), [b"!"], passed)
        for descriptor in passed:
            os.close(descriptor)
        os.umask(umask := os.umask(0o022))
        request = [list(map(str, arguments)), variables, str(Path(cwd).absolute()), umask]
        self._socket.sendall(json.dumps(request).encode() + b"\n")
        self._answers = self._socket.makefile("rb", buffering=0)
        self._pid = int(self._answers.readline())

    def communicate(self, input=None, timeout=None):
        pool = ThreadPoolExecutor()
        pool.submit(self._give, input or "")
        works = [pool.submit(work) for work in (self.stdout.read, self.stderr.read, self.wait)]
        pool.shutdown(wait=False)
        return [work.result(timeout) for work in works][:2]

    def wait(self, timeout=None):
        if self.returncode is None and not select.select([self._socket], [], [], timeout)[0]:
            raise TimeoutError
        if self.returncode is None and (line := self._answers.readline()):
            self.returncode = int(line)
        return self.returncode

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self._pid, number)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for file in (self.stdin, self.stdout, self.stderr):
            file.close()
        self.wait()
        self._answers.close()
        self._socket.close()

    def _give(self, text):
        with suppress(BrokenPipeError), self.stdin:
            self.stdin.write(text)


def _parent_for(variables):
    """A socket to an interpreter that was started with such variables. It ends with the tests."""
    key = frozenset(item for item in variables.items() if item[0].startswith(READ_AT_START))
    if key not in _parents:
        ours, theirs = socket.socketpair()
        with theirs:
            # Python sets up its streams for pipes, which is what each fork will have.
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            command = [sys.executable, "-P", __file__, str(theirs.fileno())]
            process = subprocess.Popen(command, env=variables, pass_fds=[theirs.fileno()], **pipes)
        assert ours.recv(1), process.communicate()[1].decode()
        atexit.register(process.communicate)
        atexit.register(ours.shutdown, socket.SHUT_RDWR)
        _parents[key] = ours
    return _parents[key]


def _import(name):
    module = importlib.import_module(name)
    for inner in pkgutil.iter_modules(getattr(module, "__path__", ()), f"{name}."):
        if not any(part in inner.name for part in NOT_IMPORTED):
            _import(inner.name)


def _serve(tests):
    """Returns in each fork, with its streams and what it is to run."""
    tests.sendall(b"!")
    signal.signal(signal.SIGCHLD, lambda *_: _reap())
    while passed := socket.recv_fds(tests, 1, 4)[1]:
        if os.fork() == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return _watch(passed[:3], socket.socket(fileno=passed[3]))
        for descriptor in passed:
            os.close(descriptor)
    sys.exit()


def _reap():
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _watch(streams, test):
    """Forks again, and stays to tell the test of that process's id and exit code."""
    with test, test.makefile("rb") as lines:
        request = json.loads(lines.readline())
        if (pid := os.fork()) == 0:
            return streams, *request
        for stream in streams:
            os.close(stream)
        test.sendall(b"%d\n" % pid)
        ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        test.sendall(b"%d\n" % (ended.si_status * (1 if ended.si_code == os.CLD_EXITED else -1)))
        test.recv(1)  # Until the test is done with the id, no other process may be given it.
        os.waitpid(pid, 0)
        os._exit(0)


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
