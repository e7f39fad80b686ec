"""A model behind an OpenAI-compatible endpoint. Text and key go there and nowhere else."""

import json
import os
import re
from collections.abc import Callable
from http.client import HTTPException
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from lorelog import limits
from lorelog.embedders import first_line
from lorelog.errors import LorelogError

_REQUEST_SECONDS = 30.0
_MAX_ANSWER_BYTES = 64 * limits.MIB

T = TypeVar("T")


class Endpoint:
    def __init__(self, name: str, role: str, path: str, error: type[LorelogError]) -> None:
        """`name` is `remote:MODEL@URL`. `role` is the setting, and names the key's variable too."""
        self._key_variable = f"LORELOG_{role.upper()}_KEY"
        parsed = re.fullmatch(r"remote:(.+?)@(https?://[^\s@]+)", name)
        if parsed is None:
            raise error(
                f"write the {role} as remote:MODEL@https://HOST/v1, its key in {self._key_variable}"
            )
        self.url = f"{parsed[2].rstrip('/')}/{path}"
        self._model = parsed[1]
        self._error = error
        self._opener = build_opener(_NoRedirects)

    def ask(self, fields: dict[str, object], wanted: str, read: Callable[[Any], T]) -> T:
        """`read` takes what is `wanted` from the answer, and may fail on one of another shape."""
        headers = {"Content-Type": "application/json"}
        if key := os.environ.get(self._key_variable, "").strip():
            headers["Authorization"] = f"Bearer {key}"
        body = json.dumps({"model": self._model, **fields}).encode()
        try:
            request = Request(self.url, body, headers)
            with self._opener.open(request, timeout=_REQUEST_SECONDS) as response:
                return read(json.loads(response.read(_MAX_ANSWER_BYTES)))
        except HTTPError as error:
            # Its body is left out: some servers repeat the key or the text there.
            error.close()
            raise self._error(
                f"{self.url} answered {error.code}; check the model's name and {self._key_variable}"
            ) from None
        except (OSError, HTTPException) as error:
            raise self._error(
                f"cannot reach {self.url} ({first_line(error)}); check the address and connection"
            ) from error
        except (ValueError, LookupError, TypeError, RecursionError):
            raise self._error(
                f"{self.url} gave no {wanted}; check that it is an OpenAI-compatible endpoint"
            ) from None


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None
