from lorelog import limits
from lorelog.engine.log.keys import Key
from lorelog.engine.log.operation import SALT_BYTES, LogName
from lorelog.engine.log.run import Columns, Run
from lorelog.entries.content import EntryKind
from lorelog.entries.policy import SecretPolicy
from tests.tokens import github_token


def test_secrets_are_refused_wherever_they_stand_in_a_full_run():
    count, key = limits.MAX_RUN_OPERATIONS, Key(bytes(32))
    leaks = {0, 31, 32, 500, count - 1}
    texts = [github_token(n) if n in leaks else f"fact {n}" for n in range(count)]
    bodies = [bytes(SALT_BYTES) + text.encode() for text in texts]
    columns = Columns(bytes([EntryKind.ENTRY] * count), [b""] * count, bodies, [b""] * count)

    run = Run.sign(key, LogName(key.public, bytes(32), bytes(16)), None, columns)

    assert SecretPolicy().refusals(run) == dict.fromkeys(leaks, "GitHub token")
