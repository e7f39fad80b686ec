"""Letting the user's browser in, and nobody else's.

A browser keeps the links that it has opened, so a link holds only a ticket that works once. The
page trades it for the token, and sends that in a header: a cookie would go to every other port too.
"""

import hmac
import html
import secrets
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_SECRET_BYTES = 24


class Access:
    def __init__(self) -> None:
        self.origin = ""  # known once the server listens
        self.token = secrets.token_urlsafe(_SECRET_BYTES)
        self._ticket = secrets.token_urlsafe(_SECRET_BYTES)

    @property
    def link(self) -> str:
        return f"{self.origin}/#ticket={self._ticket}"

    def redeem(self, ticket: bytes) -> bool:
        """The right ticket is used up, and the link gets a new one."""
        if is_right := hmac.compare_digest(ticket, self._ticket.encode()):
            self._ticket = secrets.token_urlsafe(_SECRET_BYTES)
        return is_right


@contextmanager
def opened_in_browser(link: str) -> Iterator[None]:
    """Any user can read a program's arguments, so the browser is given a private file instead."""
    with TemporaryDirectory(prefix="lorelog-") as folder:
        page = Path(folder, "open.html")
        page.write_text(f'<meta http-equiv="refresh" content="0; url={html.escape(link)}">')
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield
