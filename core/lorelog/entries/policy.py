"""Which arriving bodies this computer keeps: none that holds a secret or is too large."""

from lorelog import limits
from lorelog.entries.content import Content, Edit, read_body
from lorelog.log.operation import Kind
from lorelog.log.run import Run
from lorelog.secrets import RULES_VERSION, find_secret


class SecretPolicy:
    version = RULES_VERSION

    def refusals(self, run: Run) -> dict[int, str]:
        from lorelog.secrets.screen import may_hold_secret  # not needed for local writes

        if len(run.packed) <= limits.MAX_BODY_BYTES and not may_hold_secret(run.packed):
            return {}
        kinds, _, bodies, _ = run.columns
        refusals = {}
        for index, (kind, body) in enumerate(zip(kinds, bodies, strict=True)):
            if len(body) > limits.MAX_BODY_BYTES:
                refusals[index] = "too large"
            elif may_hold_secret(body) and (rule := _secret_in(kind, run.payload(index))):
                refusals[index] = rule
        return refusals


def _secret_in(kind: int, payload: bytes) -> str | None:
    if kind == Kind.GOVERN:
        return None
    known = read_body(payload, Edit) if kind == Kind.EDIT else read_body(payload, Content)
    return known.secret() if known else find_secret(payload.decode(errors="replace"))
