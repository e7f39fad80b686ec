"""Our server and hooks in an agent's JSON settings."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from lorelog_cli.setup import jsonc
from lorelog_cli.setup.content import EXISTED, Found
from lorelog_cli.setup.jsonc import JsoncDocument, Place
from lorelog_cli.setup.registrations import SERVER_NAME, Hook, Server, checked

_HOOKS: Place = ("hooks",)
_VERSION = "version"


@dataclass(frozen=True)
class JsonSettings:
    server: Server | None = None
    servers_key: str = "mcpServers"
    hook: Hook | None = None
    timeouts: Mapping[str, int] = field(default_factory=dict)  # by event, in the agent's unit
    matchers: Mapping[str, str] = field(default_factory=dict)  # by event; others match everything
    is_flat: bool = False  # no groups around the handlers, and a version
    names_type: bool = False  # A handler has a `type` although the form is flat.
    must_be_plain: bool = False  # The agent passes over a file that has comments.
    off_switch: tuple[Place, bool] | None = None  # the setting that stops every hook

    @property
    def summary(self) -> list[str]:
        lines = [self.server.summary] if self.server else []
        if self.hook:
            program = shlex.quote(str(self.hook.installation.hook))
            lines.append(f"hooks: {program} on {', '.join(self.timeouts)}")
        return lines

    def found_in(self, text: str | None) -> Found:
        if text is None or jsonc.is_blank(text):
            return {} if text is None else {EXISTED: ""}
        document = _parsed(text)
        places = [(), (self.servers_key,), _HOOKS, *((*_HOOKS, event) for event in self.timeouts)]
        found = {_name(p): document.padding(p) for p in places if document.get(p) in ({}, [])}
        return found | {EXISTED: ""} | ({_VERSION: ""} if _VERSION in document.get(()) else {})

    def added_to(self, text: str | None) -> str:
        if not text or jsonc.is_blank(text):
            text = f"{text}\n{{}}" if text else "{}\n"
        document = _parsed(text)
        if self.server:
            self._add_server(document, self.server)
        if self.hook:
            self._add_hooks(document, self.hook)
        return document.text

    def removed_from(self, text: str, found: Found) -> str | None:
        if jsonc.is_blank(text):
            return text
        document = _parsed(text)
        while ours := self._handlers(document):
            _remove_handler(document, ours[-1], found)
            is_bare = self.is_flat and not document.get(_HOOKS) and _VERSION not in found
            if is_bare and document.get((_VERSION,)):
                _remove(document, (_VERSION,), found)
        if self.server and self.server.is_ours(document.get(self._server)):
            _remove(document, self._server, found)
        if document.text == text or document.get(()) or _is_wanted(document, (), found):
            return document.text
        start, end = document.span(())
        rest = document.text[:start].removesuffix("\n") + document.text[end:].removeprefix("\n")
        return rest if rest or EXISTED in found else None

    def hindrances(self, text: str) -> list[str]:
        if jsonc.is_blank(text):
            return []
        document = _parsed(text)
        hindrances = self.server.hindrances(document.get(self._server)) if self.server else []
        if self.off_switch and document.get(self.off_switch[0]) is self.off_switch[1]:
            setting = ".".join(map(str, self.off_switch[0]))
            hindrances.append(f"turns every hook off. Remove `{setting}`")
        if self.must_be_plain and not document.is_plain:
            hindrances.append("has comments or trailing commas, so the agent skips it. Remove them")
        return hindrances

    def missing_events(self, text: str) -> list[str]:
        """Those that lack our hook, in a file that has it for others."""
        present = {place[1] for place in self._handlers(_parsed(text))}
        return [event for event in self.timeouts if present and event not in present]

    @property
    def _server(self) -> Place:
        return self.servers_key, SERVER_NAME

    def _add_server(self, document: JsoncDocument, server: Server) -> None:
        servers = _container(document, (self.servers_key,), dict)
        if SERVER_NAME not in servers:
            document.put(self._server, {**server.first_fields, **server.fields({})})
        elif server.is_ours(servers[SERVER_NAME]):
            for name, value in server.fields(servers[SERVER_NAME]).items():
                document.put((*self._server, name), value)

    def _add_hooks(self, document: JsoncDocument, hook: Hook) -> None:
        others = _container(document, _HOOKS, dict)
        if self.is_flat and not others and _VERSION not in document.get(()):
            document.put((_VERSION,), 1)
        # Those that stay are changed where they stand: Codex ties trust in a hook to its position.
        places = self._handlers(document)[::-1]
        firsts = {(place[1], self._matcher(document, place)): place for place in places}
        for place in places:
            if place[1] in self.timeouts and place in firsts.values():
                document.put((*place, "command"), hook.command)
            else:
                _remove_handler(document, place, {})
        for event, timeout in self.timeouts.items():
            _container(document, (*_HOOKS, event), list)
            if all(place[1] != event for place in places):
                kind = {"type": "command"} if self.names_type or not self.is_flat else {}
                handler = kind | {"command": hook.command, "timeout": timeout}
                matcher = {"matcher": self.matchers[event]} if event in self.matchers else {}
                entry = handler if self.is_flat else {"hooks": [handler]}
                document.append((*_HOOKS, event), matcher | entry)

    def _matcher(self, document: JsoncDocument, place: Place) -> str:
        """The person may have narrowed a hook to some tools, in several groups."""
        return str(document.get(place if self.is_flat else place[:-2]).get("matcher") or "")

    def _handlers(self, document: JsoncDocument) -> list[Place]:
        """Where ours are, under whatever event."""
        events = document.get(_HOOKS)
        if not self.hook or not isinstance(events, dict):
            return []
        places = [place for event in events for place in _listed(document, (*_HOOKS, event))]
        if not self.is_flat:
            places = [place for group in places for place in _listed(document, (*group, "hooks"))]
        return [place for place in places if self.hook.is_ours(document.get(place))]


def _parsed(text: str) -> JsoncDocument:
    document = JsoncDocument(text)
    checked(document.get(()), dict, "its content")
    return document


def _container(document: JsoncDocument, place: Place, kind: type) -> Any:
    """What is there, which must be of this kind, or else an empty one."""
    holder = document.get(place[:-1]) or {}
    return checked(holder.get(place[-1], kind()), kind, f"`{place[-1]}`")


def _listed(document: JsoncDocument, place: Place) -> list[Place]:
    items = document.get(place)
    return [(*place, index) for index in range(len(items))] if isinstance(items, list) else []


def _remove_handler(document: JsoncDocument, place: Place, found: Found) -> None:
    is_alone_in_group = place[-2] == "hooks" and len(document.get(place[:-1])) == 1
    _remove(document, place[:-2] if is_alone_in_group else place, found)


def _remove(document: JsoncDocument, place: Place, found: Found) -> None:
    """Also removes the containers that were made only to hold it."""
    document.remove(place)
    parent = place[:-1]
    if document.get(parent):
        return
    if _name(parent) in found:
        document.pad(parent, found[_name(parent)])
    if parent and not _is_wanted(document, parent, found):
        _remove(document, parent, found)


def _is_wanted(document: JsoncDocument, place: Place, found: Found) -> bool:
    return _name(place) in found or document.has_comment(place)


def _name(place: Place) -> str:
    return "/" + "/".join(map(str, place))
