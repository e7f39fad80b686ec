"""Real git servers on loopback: `git http-backend` behind a small web server, and OpenSSH's."""

import base64
import getpass
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from tests.replication.storages.loopback import Answer, LoopbackServer

SSHD = shutil.which("sshd", path=f"{os.environ.get('PATH', '')}:/usr/sbin")


def git(folder, *arguments, given=None):
    command = ["git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    done = subprocess.run([*command, *arguments], input=given, capture_output=True, check=True)
    return done.stdout.decode(errors="replace").strip()


def bare_repository(folder, *options):
    git(folder.parent, "init", "--bare", "--template=", *options, folder.name)
    return folder


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def has_http_backend():
    return Path(git("/", "--exec-path"), "git-http-backend").exists()


class HttpHost(LoopbackServer):
    """It serves the repositories in `root`, and asks for `login` (USER:PASSWORD) if that is set."""

    def __init__(self, root):
        super().__init__()
        self.root, self.login, self.moved_bytes = root, None, 0
        self.repository = bare_repository(root / "team.git")
        self.name = f"git+{self.url}/team.git"

    @property
    def pushes(self):
        return self.count("POST /team.git/git-receive-pack")

    @property
    def authorization(self):
        return f"Basic {base64.b64encode(self.login.encode()).decode()}"

    def answer(self, request):
        if self.login and request.headers.get_all("Authorization") != [self.authorization]:
            return Answer(401, headers={"WWW-Authenticate": 'Basic realm="git"'})
        path, _, query = request.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "REMOTE_USER": "member",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        command = ["git", "http-backend"]
        done = subprocess.run(
            command, env=variables, input=request.body, capture_output=True, check=False
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.moved_bytes += len(request.body) + len(body)
        return Answer(int(headers.pop("Status", "200").split()[0]), body, headers)


class SshHost:
    def __init__(self, folder, port):
        self.folder, self.port = folder, port
        self.url = f"ssh://{getpass.getuser()}@127.0.0.1:{port}"

    def command(self, key="user", *, shared=True):
        """For GIT_SSH_COMMAND. A shared connection spares most of the handshakes."""
        return (
            f"ssh -F {os.devnull} -i {self.folder}/{key} -o IdentitiesOnly=yes "
            f"-o IdentityAgent=none -o UserKnownHostsFile={self.folder}/known_hosts"
        ) + f" -S {self.folder}/s" * shared


@contextmanager
def started_sshd(folder):
    """`folder` needs a short path, since it holds a socket."""
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
    for suffix in ("", ".pub"):  # The user's key again, under a passphrase.
        shutil.copy(folder / f"user{suffix}", folder / f"locked{suffix}")
    lock = ["ssh-keygen", "-qpa1", "-P", "", "-N", "passphrase", "-f", folder / "locked"]
    subprocess.run(lock, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/user.pub\nAuthenticationMethods publickey\nUsePAM no\n"
        f"KexAlgorithms curve25519-sha256\nAcceptEnv GIT_PROTOCOL\nSetEnv HOME={folder}\n"
        "PermitUserRC no\n"
    )
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # Run by root, it does not start without this.
    host = SshHost(folder, port)
    connect = [*host.command().split(), "-MNq", host.url]
    with _running([SSHD, "-D", "-f", folder / "config", "-E", folder / "log"]) as server:
        _wait(
            server, lambda: (folder / "log").exists() and "listen" in (folder / "log").read_text()
        )
        with _running(connect) as shared:
            _wait(shared, (folder / "s").exists)
            yield host


@contextmanager
def _running(command):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def _wait(process, is_ready):
    while not is_ready():
        assert process.poll() is None, f"{process.args[0]} has ended"
        time.sleep(0.01)
