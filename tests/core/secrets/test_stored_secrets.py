"""Entries that the first release stored, and that today's rules would refuse."""

import io
import json
from contextlib import closing

import pytest

from lorelog import InvalidInputError, Memory, SecretError
from lorelog.base.encoding import encode
from lorelog.engine.log.operation import NewOperation
from lorelog.entries.content import Content, EntryKind
from lorelog.entries.policy import SecretPolicy
from lorelog.memory.internals import replica_of, store_of
from lorelog.repos.never_share import NeverShare
from lorelog_replication.outside.consent import MirrorConsent
from tests.archives import Archives, Watched
from tests.builders import files_holding, join, sync, texts
from tests.core.secrets.written import value
from tests.desktop import Desktop
from tests.tokens import github_token

SECRET = value(0)
TEXT = f"The staging database password is {SECRET}"


def store(memory, text=TEXT, scope="team", **details):
    """Write as a device with other rules would. Returns the entry's id."""
    operation = NewOperation(EntryKind.ENTRY, encode(Content(text, 0, **details)))
    with replica_of(memory).db.write():
        (ref,) = replica_of(memory).append(replica_of(memory).access().scopes[scope], [operation])
    return ref.id.hex()


class FirstRelease:
    """Its rules, as far as these tests need them."""

    version = 4

    def refusals(self, run):
        bodies = enumerate(run.columns.bodies)
        return {index: "credentials in a URL" for index, body in bodies if b"://" in body}


def test_it_is_refused_when_written_and_outlasts_a_rebuild_once_stored(homes):
    a = homes.open("a")
    with pytest.raises(SecretError):
        a.remember(TEXT)
    store(a)

    a.rebuild()

    assert (texts(a), a.verify()) == ([TEXT], [])


def test_a_new_device_gets_it_but_no_secret_that_every_release_refuses(homes):
    a, b, token = homes.open("a"), homes.open("b"), github_token()
    store(a)
    store(a, token)

    join(b, a)
    sync(a, b)

    assert (texts(b), files_holding(b.home, token)) == ([TEXT], [])


def test_an_upgrade_fetches_what_the_older_rules_refused(homes):
    a, b = homes.open("a"), homes.open("b", policy=FirstRelease())
    join(b, a)
    wanted = ["postgres://postgres:postgres@db:5432/app", f"{TEXT}, see https://example.org"]
    for text in wanted:
        store(a, text)
    sync(a, b)
    assert texts(b) == []

    upgraded = homes.open("b", policy=SecretPolicy())
    sync(a, upgraded)

    assert texts(upgraded) == sorted(wanted)


def test_it_is_restored_from_a_blob_that_another_device_rewrote(homes, tmp_path):
    with closing(Archives(homes, Watched(tmp_path / "storage"))) as archives:
        a, b = archives.team("a", "b")
        store(a)
        other = a.remember("We deploy on Fridays", scope="team")
        archives.flush(a, b)
        blobs = archives.blobs(a)
        a.forget(other.id)
        sync(a, b)
        archives.flush(b)
        assert not set(blobs) <= set(archives.blobs(a))

        assert texts(archives.restored("x", a.network.recovery_key())) == [TEXT]


def test_an_edit_is_refused_only_for_what_it_adds(homes):
    a, b = homes.team("a", "b")
    id = store(a, metadata=json.dumps({"DB_PASSWORD_PROD": SECRET}))

    a.edit(id, tags=["db"], pinned=True, metadata={"owner": "ops"})
    for changes in ({"text": f"{TEXT}!"}, {"tags": [TEXT]}, {"metadata": {"Passwort": SECRET}}):
        with pytest.raises(SecretError):
            a.edit(id, **changes)
    sync(a, b)

    assert (b.get(id).text, b.get(id).tags) == (TEXT, ["db"])


def test_a_save_of_the_memory_file_leaves_it_alone(homes):
    a = homes.open("a")
    store(a, scope="me")
    a.file.update()

    a.file.path.write_text(a.file.path.read_text() + "We deploy on Fridays\n")
    a.file.update()

    assert texts(a) == [TEXT, "We deploy on Fridays"]


@pytest.mark.parametrize("format", ["jsonl", "markdown", "csv"])
def test_an_export_comes_back_whole_unless_it_is_imported_for_the_team(homes, tmp_path, format):
    a, b, c = homes.open("a"), homes.open("b"), homes.open("c")
    store(a, scope="me")
    path = tmp_path / f"export.{format.replace('markdown', 'md')}"
    with path.open("w") as file:
        a.export(file, format)

    b.import_file(path)
    refused = c.import_file(path, team=True).problems
    refused += c.import_file(io.StringIO(json.dumps({"text": TEXT, "id": "ab" * 32}))).problems

    assert (texts(b), texts(c), len(refused)) == ([TEXT], [], 2)


def test_it_is_neither_shared_nor_sent_to_a_mirror(homes):
    a = homes.open("a")
    id, plain = store(a, scope="me"), a.remember("We deploy on Fridays")
    consent = MirrorConsent(personal=True, teammates=True, since_us=0, never_share=())

    with pytest.raises(InvalidInputError, match=id[:8]) as refusal:
        a.share(id)

    assert SECRET not in str(refusal.value) and a.get(id).scope == "me"
    entries = a.get(id), plain
    with store_of(a).reading():
        sent = [consent.covers(one, NeverShare(store_of(a)), is_mine=True) for one in entries]
    assert sent == [False, True]


def test_it_is_listed_in_any_version_and_namespace_until_it_is_forgotten(homes):
    a, b = homes.team("a", "b")
    a.remember("We deploy on Fridays")
    theirs, hidden = store(b), store(a, scope="me", namespace="ana")
    mended = store(a, f"mysql -p{SECRET}", scope="me")
    a.edit(mended, "The password of MySQL is in the vault")
    (shared,) = a.share(mended)
    sync(a, b)

    assert {(one.id, one.rule, one.author) for one in a.stored_secrets()} == {
        (theirs, "assigned credential", "b"),
        (hidden, "assigned credential", "a"),
        (shared.id, "password in a command", "a"),
    }
    assert [one.id for one in homes.open("a", namespace="ana").stored_secrets()] == [hidden]

    a.forget(shared.id)
    b.forget(theirs)
    sync(a, b)
    assert [one.id for one in a.stored_secrets()] == [hidden]


def test_doctor_names_the_entry_and_not_the_secret(tmp_path):
    desktop = Desktop(tmp_path, agents=())
    with Memory.open(desktop.home, embedder="keyword") as memory:
        id = store(memory)

    shown = desktop.attempt("doctor").stdout

    assert f"lorelog forget {id[:8]}" in " ".join(shown.split()) and SECRET not in shown
