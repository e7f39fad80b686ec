"""Programs outside the project rely on these names. Adding one is a promise, so it is made here."""

import ast
import inspect
from functools import cached_property
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest

PUBLIC = {
    "lorelog": """
        Activity AmbiguousError ArchiveError AsyncMemory Change Changes DamagedError Details
        DocumentExcerpt Draft Embedder EmbedderError Entry Excerpt ExtractorError Filters Finding
        Forgotten Hit Hits InvalidInputError LorelogError Memory NotAllowedError NotFoundError
        PeerStatus Quarantined Retirement SecretError Status StoreError SyncError Team Version
        embedder_name load_embedder
    """,
    "lorelog.engine": "Change Member Network Operation Replica Subscription",
    "lorelog.integrations.langgraph": "LorelogStore",
    "lorelog_replication": """
        Archive AsyncNode BackgroundNode Node PeerResult SyncNode SyncReport create_reader_key
        repair restore
    """,
}
# What the manual of version 0.1.0 named besides
RELEASED = """
    lorelog.extraction.project:facts_in
    lorelog.lessons:evaluate
    lorelog.lessons:find_lessons
    lorelog.secrets:find_secret
    lorelog.secrets:find_secret_in
    lorelog.secrets.screen:may_hold_secret
    lorelog_replication.outside:Mirror
    lorelog_replication.outside:OutsideMemory
    lorelog_replication.outside.agentcore:AgentCore
    lorelog_replication.outside.engine:Engine
    lorelog_replication.storages:Storage
    lorelog_replication.storages:open_storage
"""
USERS_PROGRAM = Path(__file__).with_name("typed_program.py")


def imported_by(path):
    nodes = [n for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.ImportFrom)]
    return [(node.module, alias) for node in nodes for alias in node.names]


def with_members(name, value):
    yield name, value
    ours = (one for one in getattr(value, "__mro__", ()) if one.__module__.startswith("lorelog"))
    for attribute, member in (item for one in ours for item in vars(one).items()):
        is_call = inspect.isroutine(member) or isinstance(member, property | cached_property)
        if is_call and not attribute.startswith("_") and attribute not in vars(tuple):
            yield f"{name}.{attribute}", getattr(value, attribute)


def is_documented(value):
    """A dataclass is given its signature as a docstring, and a class would inherit its base's."""
    if inspect.isclass(value):
        return bool(ast.get_docstring(ast.parse(inspect.getsource(value)).body[0]))
    return bool(inspect.getdoc(value))


@pytest.mark.parametrize("module", PUBLIC)
def test_the_public_names_are_these(module):
    assert sorted(import_module(module).__all__) == sorted(PUBLIC[module].split())


@pytest.mark.parametrize("module", PUBLIC)
def test_every_public_name_and_method_has_a_docstring(module):
    named = ((name, getattr(import_module(module), name)) for name in PUBLIC[module].split())
    everything = dict(member for one in named for member in with_members(*one))

    assert " ".join(name for name, value in everything.items() if not is_documented(value)) == ""


@pytest.mark.parametrize("module", PUBLIC)
def test_every_public_call_has_a_signature_that_frameworks_can_read(module):
    named = ((name, getattr(import_module(module), name)) for name in PUBLIC[module].split())
    members = [value for one in named for _, value in with_members(*one)]

    signatures = [inspect.signature(call) for call in members if inspect.isfunction(call)]

    assert signatures and all(one.return_annotation is not one.empty for one in signatures)


@pytest.mark.parametrize("module", PUBLIC)
def test_the_program_that_mypy_checks_imports_every_public_name(module):
    imported = {alias.name for source, alias in imported_by(USERS_PROGRAM) if source == module}

    assert imported == set(PUBLIC[module].split())


@pytest.mark.parametrize("path", RELEASED.split())
def test_a_name_from_the_first_releases_manual_still_works(path):
    assert callable(resolve_name(path))
