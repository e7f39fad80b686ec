"""Which arriving bodies this computer keeps: none that holds a secret or is too large."""

from collections.abc import Iterator

from lorelog import limits
from lorelog.entries.content import Content, Edit, read_body
from lorelog.log.operation import Kind
from lorelog.log.run import Run
from lorelog.secrets import RULES_VERSION, find_secret

_BODIES_PER_LOOK = 32  # Starting the screen costs more than running it over one body.


class SecretPolicy:
    version = RULES_VERSION

    def refusals(self, run: Run) -> dict[int, str]:
        if len(run.packed) <= limits.MAX_BODY_BYTES and not _may_hold_secret(run.packed):
            return {}
        kinds, _, bodies, _ = run.columns
        large = {i: "too large" for i, b in enumerate(bodies) if len(b) > limits.MAX_BODY_BYTES}
        suspects = (index for index in _suspects(bodies) if index not in large)
        return large | {i: rule for i in suspects if (rule := _secret_in(kinds[i], run.payload(i)))}


def _suspects(bodies: list[bytes]) -> Iterator[int]:
    """The indexes at which the screen raises an alarm."""
    for start in range(0, len(bodies), _BODIES_PER_LOOK):
        some = bodies[start : start + _BODIES_PER_LOOK]
        if _may_hold_secret(b"".join(some)):
            yield from (index for index, body in enumerate(some, start) if _may_hold_secret(body))


def _may_hold_secret(data: bytes) -> bool:
    from lorelog.secrets.screen import may_hold_secret  # not needed for local writes

    return may_hold_secret(data)


def _secret_in(kind: int, payload: bytes) -> str | None:
    if kind == Kind.GOVERN:
        return None
    known = read_body(payload, Edit) if kind == Kind.EDIT else read_body(payload, Content)
    return known.secret() if known else find_secret(payload.decode(errors="replace"))
