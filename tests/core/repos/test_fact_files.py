"""Facts that name files, checked against real working trees."""

import pytest

from lorelog import InvalidInputError
from lorelog.entries import file_paths
from lorelog_cli.mcp_server import replies
from tests.builders import texts
from tests.hooks import start_block
from tests.repositories import git, needs_git, remember_in, repository

pytestmark = needs_git

FILES = ["src/pay/card.py", "src/pay/bank.py", "src/app/[id]/page.tsx", "setup.py", "Makefile"]


@pytest.fixture
def shop(tmp_path):
    top = repository(tmp_path / "shop", origin="https://example.org/acme/shop")
    for name in FILES:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(f"the contents of {name}\n")
    (top / ".gitignore").write_text("dist/\n")
    commit(top)
    return top


def commit(top):
    git(top, "add", "-A")
    git(top, "commit", "-m", "change")


def seen(memory, folder, entry):
    return memory.as_caller(folder).get(entry.id)


@pytest.mark.parametrize(
    ("text", "certain"),
    [
        ("See `src/a.py`, (lib/b.rs) and **docs/c.md**.", ["src/a.py", "lib/b.rs", "docs/c.md"]),
        (
            "At ./src/a.py:12, tests/b.py::test_x or [it](docs/c.md#top)",
            ["src/a.py", "tests/b.py", "docs/c.md"],
        ),
        (
            "In app/(shop)/[id]/page.tsx and .github/workflows/ci.yml",
            ["app/(shop)/[id]/page.tsx", ".github/workflows/ci.yml"],
        ),
        (
            "Node.js and/or Deno, TCP/IP, React/Next.js, "
            "Node.js/Vue.js, python/node.js, 24/7, e.g. v1.2/1.3",
            [],
        ),
        (
            "https://example.org/a/b.py, example.org/a/b.py, /etc/a.conf, ~/a/b.toml, ../a/b.py",
            [],
        ),
    ],
)
def test_paths_are_told_from_prose(text, certain):
    assert list(filter(file_paths.is_certain, file_paths.candidates(text))) == certain


def test_a_fact_is_marked_exactly_while_its_file_is_gone_with_the_last_new_name(memory, shop):
    entry = remember_in(memory, shop, "Cards are charged in src/pay/card.py and/or by Node.js")
    assert (entry.paths, entry.missing_paths) == (["src/pay/card.py"], [])
    git(shop, "mv", "src/pay/card.py", "src/card.py")
    assert seen(memory, shop, entry).renamed_paths == {"src/pay/card.py": "src/card.py"}
    commit(shop)
    git(shop, "mv", "src/card.py", "src/charge.py")
    commit(shop)

    [hit] = memory.recall("cards", project=shop / "src")

    mark = '"src/pay/card.py" is missing here and was renamed to "src/charge.py"'
    assert hit.entry.missing_paths == ["src/pay/card.py"]
    assert mark in replies.line(hit.entry) and mark in start_block(memory.home, shop)
    git(shop, "checkout", "HEAD~2")
    assert seen(memory, shop, entry).missing_paths == []


def test_names_that_could_be_prose_count_once_git_has_had_them(memory, shop):
    names = ["app/[id]/page.tsx", "setup.py", "Makefile", "src/pay", "bank.py"]
    entry = remember_in(memory, shop, f"See {', '.join(names)}, client/server or response.json")
    assert (entry.paths, entry.missing_paths) == (names, [])

    git(shop, "mv", "src/pay", "src/billing")
    git(shop, "rm", "Makefile")
    commit(shop)
    (shop / "setup.py").unlink()

    now = seen(memory, shop, entry)
    assert now.missing_paths == ["setup.py", "Makefile", "src/pay"]
    assert now.renamed_paths == {"src/pay": "src/billing"}


def test_a_file_of_the_same_name_elsewhere_hides_no_rename(memory, shop):
    (shop / "src/setup.py").write_text("another\n")
    entry = remember_in(memory, shop, "The version is in setup.py")
    git(shop, "mv", "setup.py", "build.py")
    commit(shop)

    assert seen(memory, shop, entry).renamed_paths == {"setup.py": "build.py"}


def test_what_this_tree_cannot_know_is_not_marked(memory, shop, tmp_path):
    (shop / "src/pay/new.py").touch()
    built = remember_in(memory, shop, "Ship dist/app.js, and keep pay/new.py and src/pay/bank.py")
    elsewhere = memory.remember("See lib/gone.py", repo="example.org/acme/other")
    everywhere = memory.remember("Keep lib/gone.py short")
    git(shop, "sparse-checkout", "set", "src/app")

    assert [seen(memory, shop, e).missing_paths for e in (built, elsewhere, everywhere)] == [[]] * 3


def test_a_given_path_or_pattern_survives_edits_and_is_no_part_of_the_metadata(memory, shop):
    typed = [memory.as_caller(shop / "src").path_meant(one) for one in ("pay/*.py", "Makefile")]
    entry = remember_in(memory, shop, "Amounts are in cents", paths=typed, metadata={"k": 1})
    memory.edit(entry.id, "Amounts are whole cents")
    git(shop, "rm", "-r", "src/pay")

    now = seen(memory, shop, entry)

    assert (now.paths, now.metadata) == (["Makefile", "src/pay/*.py"], {"k": 1})
    assert now.missing_paths == ["src/pay/*.py"]
    assert memory.edit(entry.id, unpath="src/pay/*.py").paths == ["Makefile"]


@pytest.mark.parametrize("path", ["../outside.py", "/etc/passwd", " ", "a\nb", "x" * 600])
def test_a_path_outside_the_repository_or_malformed_is_refused(memory, shop, path):
    with pytest.raises(InvalidInputError, match="path"):
        memory.remember("a fact", paths=[memory.as_caller(shop).path_meant(path)])


def test_the_path_filter_finds_facts_about_a_file_its_folder_or_a_pattern(memory):
    memory.remember_many(
        [
            {"text": "file: src/pay/card.py"},
            {"text": "folder: src/pay/"},
            {"text": "pattern", "paths": "src/**/*.py"},
            {"text": "other: src/pay/card.pyi and src/payroll/a.rs"},
        ]
    )

    def kinds(path):
        return [text.partition(":")[0] for text in texts(memory, path=path)]

    assert kinds("src/pay/card.py") == ["file", "folder", "pattern"]
    assert kinds("src/payroll") == ["other"]
