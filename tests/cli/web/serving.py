"""A running `lorelog ui`, and calls to it as its page makes them."""

import json
from contextlib import contextmanager

import httpx2


class Ui:
    def __init__(self, process):
        self.process = process
        self.link = self._printed_link()
        self.origin = self.link.partition("/#")[0]

    def take_link(self, use):
        """Hand the unused link to `use`, and note the one that is printed in its place."""
        result = use(self.link)
        self.link = self._printed_link()
        return result

    def redeem(self, link):
        return httpx2.post(f"{self.origin}/token", content=link.partition("=")[2], timeout=60)

    def client(self):
        headers = {"Authorization": f"Bearer {self.take_link(self.redeem).text}"}
        return httpx2.Client(base_url=f"{self.origin}/api", headers=headers, timeout=60)

    def _printed_link(self):
        return json.loads(self.process.stdout.readline())["url"]


@contextmanager
def running_ui(computer, arguments=("--no-open",), may_log=()):
    """It must end well, with no line on stderr but those that start as in `may_log`."""
    with computer.start_quickly("ui", "--json", *arguments) as process:
        try:
            yield Ui(process)
        finally:
            process.terminate()
        complaints = process.communicate(timeout=60)[1]
    unexpected = [line for line in complaints.splitlines() if not line.startswith(may_log)]
    assert (process.returncode, unexpected) == (0, [])
