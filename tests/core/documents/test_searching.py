"""A repository's documents are searched as they are now, and nothing of them is kept or synced."""

import os
import shutil

import pytest

from lorelog import limits
from tests.builders import QUICK_MODEL, files_holding
from tests.repositories import git, needs_git, repository, write

pytestmark = needs_git

QUEUE = "# 2. Use a queue\n## Status\nAccepted\n## Decision\nInvoices are sent through RabbitMQ.\n"


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", origin="https://example.org/acme/shop")


def files(memory, project, query):
    return [one.file for one in memory.recall(query, project=project).excerpts]


def test_a_hit_names_its_file_and_heading_and_the_home_keeps_no_text(memory, shop):
    write(shop, {"docs/adr/0002-queue.md": QUEUE, "src/main.py": ""})

    (found,) = memory.recall("how are invoices sent?", project=shop / "src").excerpts

    assert (found.file, found.heading) == ("docs/adr/0002-queue.md", "2. Use a queue > Decision")
    assert found.text.endswith("Invoices are sent through RabbitMQ.")
    assert memory.list() == []
    assert files_holding(memory.home, "RabbitMQ") == files_holding(memory.home, "Use a queue") == []


@pytest.mark.parametrize("is_same_process", [True, False])
def test_a_new_changed_moved_or_deleted_file_is_right_at_once(homes, shop, is_same_process):
    first = homes.open("a")

    def found(query):
        return files(first if is_same_process else homes.open("a"), shop, query)

    write(shop, {"AGENTS.md": "Indent with tabs."})
    (shop / "a/b/c").mkdir(parents=True)
    assert found("gateway") == []

    write(shop, {"a/b/c/CLAUDE.md": "Payments use the gateway."})
    assert found("gateway") == ["a/b/c/CLAUDE.md"]

    before = (shop / "a/b/c/CLAUDE.md").stat()
    write(shop, {"a/b/c/CLAUDE.md": "Payments use the ledgers."})  # of the same size
    os.utime(shop / "a/b/c/CLAUDE.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (found("gateway"), found("ledgers")) == ([], ["a/b/c/CLAUDE.md"])

    (shop / "a/b").rename(shop / "a/z")
    assert found("ledgers") == ["a/z/c/CLAUDE.md"]

    shutil.rmtree(shop / "a")
    assert found("ledgers") == []


def test_each_branch_and_worktree_has_its_own(memory, shop):
    write(shop, {"CONTRIBUTING.md": "Reviews need one approval."}, commit=True)
    git(shop, "switch", "-c", "strict")
    write(shop, {"CONTRIBUTING.md": "Reviews need two approvals."}, commit=True)

    def rule(folder):
        return [one.text for one in memory.recall("reviews approval", project=folder).excerpts]

    assert rule(shop) == ["Reviews need two approvals."]
    git(shop, "switch", "trunk")
    assert rule(shop) == ["Reviews need one approval."]
    git(shop, "worktree", "add", "trees/strict", "strict")
    assert rule(shop / "trees/strict") == ["Reviews need two approvals."]
    assert rule(shop) == ["Reviews need one approval."]


def test_ignored_files_are_left_out_until_they_are_added_or_no_longer_ignored(memory, shop):
    texts = {f"{name}/AGENTS.md": f"The {name} folder is private." for name in ("out", "tmp")}
    write(shop, texts | {".gitignore": "out/\ntmp/\n"})
    assert files(memory, shop, "private") == []

    git(shop, "add", "--force", "out")
    assert files(memory, shop, "private") == ["out/AGENTS.md"]

    write(shop, {".gitignore": "out/\n"})
    assert sorted(files(memory, shop, "private")) == sorted(texts)

    write(shop, {".git/info/exclude": "tmp\n"})
    assert files(memory, shop, "private") == ["out/AGENTS.md"]


def test_a_superseded_record_is_not_current_whichever_of_the_two_says_so(memory, shop):
    cron = "# 1. Use cron\n## Status\n{}\n## Decision\nInvoices are sent by cron.\n"
    write(shop, {"adr/0001-cron.md": cron.format("Accepted"), "adr/0002-queue.md": QUEUE})
    assert len(files(memory, shop, "invoices sent")) == 2

    write(shop, {"adr/0001-cron.md": cron.format("Superseded by [2](0002-queue.md)")})
    assert files(memory, shop, "invoices sent") == ["adr/0002-queue.md"]

    newer = QUEUE.replace("Accepted", "Accepted\n\nSupersedes [1. Use cron](0001-cron.md)")
    write(shop, {"adr/0001-cron.md": cron.format("Accepted"), "adr/0002-queue.md": newer})
    assert files(memory, shop, "invoices sent") == ["adr/0002-queue.md"]
    assert memory.as_caller(shop).documents.survey().superseded == ["adr/0001-cron.md"]


def test_a_bad_file_is_named_and_skipped_and_links_stay_within_what_git_lists(memory, shop):
    write(shop.parent, {"outside/AGENTS.md": "The vault opens with a knock."})
    write(shop, {".gitignore": ".env", ".env": "vault", "notes.md": "The vault is in the cellar."})
    write(shop, {"a/AGENTS.md": "Lock the vault.", "b/.keep": "", "c/.keep": "", "d/.keep": ""})
    for link, target in {
        "AGENTS.md": "../outside/AGENTS.md",
        "CLAUDE.md": ".env",
        "linked": "../outside",
        "a/CLAUDE.md": "AGENTS.md",
        "b/AGENTS.md": "../notes.md",
    }.items():
        (shop / link).symlink_to(target)
    (shop / "c/AGENTS.md").write_text("The vault", encoding="utf-16")
    os.mkfifo(shop / "d/AGENTS.md")

    assert sorted(files(memory, shop, "vault")) == ["a/AGENTS.md", "b/AGENTS.md"]
    skipped = dict(memory.as_caller(shop).documents.survey().skipped)
    assert sorted(skipped) == ["AGENTS.md", "CLAUDE.md", "c/AGENTS.md"]
    assert "c/AGENTS.md was not searched" in memory.recall("attic", project=shop).notice

    (shop / "b/AGENTS.md").unlink()
    (shop / "b/AGENTS.md").symlink_to("../.env")
    assert files(memory, shop, "vault") == ["a/AGENTS.md"]


def test_documents_past_the_limit_are_named(memory, shop, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENTS", 1)
    write(shop, {"adr/0002-queue.md": QUEUE, "web/AGENTS.md": "Indent with tabs."})

    survey = memory.as_caller(shop).documents.survey()

    assert (survey.files, [path for path, _ in survey.skipped]) == (
        ["web/AGENTS.md"],
        ["adr/0002-queue.md"],
    )


def test_a_damaged_or_deleted_index_is_made_again(homes, memory, shop):
    write(shop, {"adr/0002-queue.md": QUEUE})
    assert files(memory, shop, "invoices")

    memory.rebuild()
    assert files(memory, shop, "invoices")

    memory.close()
    for file in memory.home.glob("views/documents/*/*/index.db*"):
        file.write_bytes(b"damaged" * 1000)
    assert files(homes.open("a"), shop, "invoices")


def test_a_strong_section_takes_the_place_of_a_weak_entry(memory, shop):
    write(shop, {"adr/0002-queue.md": QUEUE})
    memory.remember_many({"text": f"The parcel number {n} was sent"} for n in range(20))

    hits = memory.recall("are invoices sent through RabbitMQ?", project=shop, limit=2)

    first, second = hits.with_excerpts()
    assert (first.file, second.is_weak) == ("adr/0002-queue.md", True)


@pytest.mark.parametrize("limit", [1, 4, 10])
@pytest.mark.parametrize("query", ["sent", "are invoices sent through RabbitMQ?"])
def test_pages_with_sections_neither_lose_nor_repeat_a_result(memory, shop, query, limit):
    write(shop, {"adr/0002-queue.md": QUEUE, "AGENTS.md": "RabbitMQ has sent invoices."})
    memory.remember_many({"text": f"The parcel number {n} was sent"} for n in range(23))
    whole = memory.recall(query, project=shop, limit=30)

    starts = range(0, 30, limit)
    pages = [memory.recall(query, project=shop, limit=limit, offset=at) for at in starts]

    assert (len(whole), len(whole.excerpts)) == (23, 2)
    assert [hit for page in pages for hit in page] == whole
    assert [one for page in pages for one in page.excerpts] == whole.excerpts
    assert all(len(page.with_excerpts()) == limit for page in pages[: 25 // limit])


def test_search_is_by_meaning_and_a_large_backlog_is_left_to_the_service(homes, shop, monkeypatch):
    monkeypatch.setattr(limits, "AWAITED_DOCUMENT_CHARS", 60)
    memory, service = (homes.open("a", embedder=QUICK_MODEL) for _ in range(2))
    rules = "# Money\nRefunds above 500 euros need a manager.\n# Style\nIndent with tabs.\n"
    write(shop, {"AGENTS.md": rules}, commit=True)
    question = "who approves giving a customer a large reimbursement?"

    assert "2 sections of documents" in memory.recall(question, project=shop).notice
    while service.update_views_a_little():
        pass
    git(shop, "worktree", "add", "../second")

    for folder in (shop, shop.parent / "second"):
        hits = memory.recall(question, project=folder)
        assert ([one.heading for one in hits.excerpts], hits.notice) == (["Money"], None)


def test_a_file_stays_out_when_git_ignores_every_file(memory, shop):
    write(shop, {".gitignore": "*", "AGENTS.md": "This is private."})

    assert files(memory, shop, "private") == []


def test_a_rules_pattern_with_a_slash_starts_at_its_folder(memory, shop):
    write(shop, {"web/.cursor/rules/a.mdc": "---\nglobs: src/*.ts, db/**/*.sql, *.css\n---\nTabs."})
    governed = ["web/src/a.ts", "web/db/a.sql", "web/db/b/c/a.sql", "web/b/a.css"]
    others = ["src/a.ts", "web/lib/src/a.ts", "web/src/b/a.ts", "a.css"]

    tied = memory.as_caller(shop).documents.tied_to([*governed, *others])

    assert [path for path, _ in tied] == governed


def test_documents_are_searched_where_their_index_cannot_be_stored(memory, shop):
    write(shop, {"adr/0002-queue.md": QUEUE})
    write(memory.home, {"views/documents": "A file is in the folder's place."})

    assert files(memory, shop, "invoices") == ["adr/0002-queue.md"]
