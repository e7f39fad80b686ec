"""A real S3 server: SeaweedFS on loopback, with authentication on and telemetry off."""

import json
import os
import socket
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from itertools import count

from tests.replication.storages.loopback import Answer, LoopbackServer
from tests.tokens import random_password

START_SECONDS = 120
# `owner` makes buckets. `member` can only use them, as in a team.
RIGHTS = {"owner": ["Admin", "Read", "Write", "List"], "member": ["Read", "Write", "List"]}
SECRET = random_password(seed=3)


class Seaweed:
    def __init__(self, port):
        import boto3
        from botocore.config import Config

        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.owner = boto3.Session("owner", SECRET, region_name="us-east-1").client(
            "s3",
            endpoint_url=self.url,
            config=Config(proxies={}, retries={"total_max_attempts": 1}),
        )
        self._numbers = count()

    @property
    def environment(self):
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": "member",
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "no_proxy": "127.0.0.1",
        }

    def new_storage(self):
        """A prefix, since each new bucket takes several volumes."""
        return f"s3://plain/team-{next(self._numbers)}"


class Relay(LoopbackServer):
    """Stands before SeaweedFS, to count and spoil requests. Point AWS_ENDPOINT_URL at it."""

    def __init__(self, seaweed):
        super().__init__()
        self._port = seaweed.port

    def answer(self, request):
        with closing(HTTPConnection("127.0.0.1", self._port)) as connection:
            connection.request(request.method, request.path, request.body, dict(request.headers))
            response = connection.getresponse()
            headers = {
                name: value for name, value in response.getheaders() if "Amz" in name.title()
            }
            return Answer(response.status, response.read(), headers)


@contextmanager
def started_seaweed(folder):
    """Yields a function that waits until the server is ready, and gives the `Seaweed`."""
    identities = [
        {"name": name, "credentials": [{"accessKey": name, "secretKey": SECRET}], "actions": rights}
        for name, rights in RIGHTS.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    parts = ("master", "volume", "filer", "s3")
    ports = _free_ports([f"{part}.{kind}" for part in parts for kind in ("port", "port.grpc")])
    command = [
        *["weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"],
        *["-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=256"],
        *["-volume.max=100", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock"],
        *["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"],
        *(f"-{option}={port}" for option, port in ports.items()),
    ]
    log = folder / "log"
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("AWS_", "WEED_"))}
    with log.open("w") as file:
        server = subprocess.Popen(command, cwd=folder, env=variables, stdout=file, stderr=file)

    def when_ready():
        seaweed = Seaweed(ports["s3.port"])
        deadline = time.monotonic() + START_SECONDS
        while not _takes_writes(seaweed):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-2000:]
            time.sleep(0.1)
        return seaweed

    try:
        yield when_ready
    finally:
        server.kill()
        server.wait()


def _takes_writes(seaweed):
    from botocore.exceptions import BotoCoreError, ClientError

    with suppress(BotoCoreError, ClientError):
        seaweed.owner.create_bucket(Bucket="plain")
    with suppress(BotoCoreError, ClientError):
        # A new server holds up its second write until it is about 17 seconds old.
        for key in ("first", "second"):
            seaweed.owner.put_object(Bucket="plain", Key=key, Body=b"?")
        return True
    return False


def _free_ports(options):
    with ExitStack() as held:
        return {
            option: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for option in options
        }
