"""One computer in two teams: the first has `shop`, and acme has `site`, with a contractor."""

import io
import json
import shutil
from contextlib import closing
from types import SimpleNamespace

import apsw
import pytest

from lorelog import AmbiguousError, Memory, NotAllowedError, NotFoundError, StoreError
from lorelog.agents.unasked import PROMPT
from lorelog.memory.internals import store_of
from lorelog.repos.repos import Repos
from lorelog.workspace import suggestions
from lorelog.workspace.requests import Suggestion
from lorelog_replication.archive import Archive
from tests.builders import files_holding, join, sync, texts
from tests.hooks import Agent, run_hook, start_block
from tests.program import Computer
from tests.repositories import git, needs_git, remember_in, repository, set_url

pytestmark = needs_git

SHOP, SITE = "example.org/us/shop", "example.org/acme/site"
OURS, GLOBAL = "The shop deploys through zebrapipe", "Everyone deploys with okapitool"
THEIRS, MINE = "The site deploys through lemurhost", "I deploy only after tapirtea"


@pytest.fixture
def two(homes):
    a, colleague = homes.team("a", "b")
    shop = repository(homes.folder / "shop", origin=f"https://{SHOP}")
    site = repository(homes.folder / "site", origin=f"https://{SITE}")
    team = a.teams.use(a.teams.create("Acme").name, SITE)
    with Memory.open(team.home, embedder="keyword") as acme:
        join(contractor := homes.open("c"), acme)
        yield SimpleNamespace(**locals())


@pytest.fixture
def facts(two):
    return SimpleNamespace(
        ours=remember_in(two.a, two.shop, OURS, scope="team"),
        everyones=two.a.as_caller(two.shop).remember(GLOBAL, scope="team", pinned=True),
        theirs=remember_in(two.a, two.site, THEIRS, scope="team"),
        mine=two.a.as_caller(two.site).remember(MINE),
    )


def in_site(two, agent=None):
    return two.a.as_caller(two.site, agent)


def test_every_read_covers_one_team_and_the_persons_own_entries(two, facts):
    for folder, expected in ((two.site, {THEIRS, MINE}), (two.shop, {OURS, GLOBAL, MINE})):
        there, exported = two.a.as_caller(folder), io.StringIO()
        there.export(exported)
        offers = there.cues.for_text(
            PROMPT, " ".join([OURS, GLOBAL, THEIRS, MINE]), by_meaning=False
        )
        told = start_block(two.a.home, folder)

        assert set(texts(there)) == expected
        assert {hit.entry.text for hit in there.recall("deploy")} == expected
        assert {one.text for one in there.activity()} == expected
        assert {json.loads(line)["text"] for line in exported.getvalue().splitlines()} == expected
        assert {text for text in (OURS, GLOBAL, THEIRS, MINE) if text in told} == expected
        assert {there.get(offer.id).text for offer in offers} <= expected
        assert there.last_briefing().block == told
        assert there.status().entries == len(expected)
        assert {e.text for e in there.related(facts.mine)} <= expected
        assert texts(there, scope="me") == [MINE]
    assert (facts.ours.team, facts.theirs.team, facts.mine.team) == ("first", "acme", None)
    assert (texts(two.acme), texts(two.a, scope="me")) == ([THEIRS], [MINE])


def test_a_prompt_and_a_file_bring_the_second_teams_facts(two):
    fact = remember_in(two.a, two.site, "Never edit src/lemur.py by hand", scope="team")
    two.a.remember("Always lint src/lemur.py first", scope="team")

    cues = in_site(two).cues

    assert [one.id for one in cues.for_files(["src/lemur.py"], str(two.site))] == [fact.id]
    asked = cues.for_text(PROMPT, "Can I edit src/lemur.py by hand?", by_meaning=False)
    assert [one.id for one in asked] == [fact.id]


def test_a_contractor_holds_no_byte_of_the_other_team(two, facts, tmp_path):
    there = in_site(two)
    there.retire(facts.mine.id, reason="Since the gnuparty", replaced_by=None)
    two.a.as_caller(two.shop).retire(facts.ours.id, reason="Since the yakmove")
    set_url(two.shop, "https://example.org/us/bazaar")
    remember_in(two.a, two.shop, "It has moved", scope="team")
    two.a.as_caller(two.shop, team="acme").remember(
        "Hello", scope="team", repo="example.org/us/bazaar"
    )
    set_url(two.site, "https://example.org/acme/portal")
    remember_in(two.a, two.site, "It is the portal now", scope="team")
    (tmp_path / "blobs").mkdir()
    with Archive.open(two.acme, str(tmp_path / "blobs")) as archive:
        archive.flush()
    with Archive.open(two.contractor, str(tmp_path / "blobs")) as archive:
        archive.pull()
    assert texts(two.contractor) == ["Hello", "It is the portal now", THEIRS]
    sync(two.acme, two.contractor)
    sync(two.a, two.colleague)

    assert files_holding(two.contractor.home, "lemurhost")
    for word in ("zebrapipe", "okapitool", "tapirtea", "gnuparty", "yakmove", "us/shop", "bazaar"):
        assert not files_holding(two.contractor.home, word), word
    assert files_holding(two.colleague.home, "zebrapipe")
    for word in ("lemurhost", "tapirtea", "acme/site", "portal"):
        assert not files_holding(two.colleague.home, word), word


def test_a_write_cannot_name_another_teams_repository(two, facts):
    there, rows = in_site(two), io.StringIO(json.dumps({"text": "A row", "repo": SHOP}))

    for write in (
        lambda: there.remember("No", scope="team", repo=SHOP),
        lambda: there.edit(facts.theirs.id, repo=SHOP),
        lambda: there.share(there.remember("Mine", repo=SHOP).id),
        lambda: two.a.remember("No", scope="team", repo=SITE),
        lambda: two.a.as_caller(two.shop).edit(facts.ours.id, repo=SITE),
        lambda: two.a.as_caller(two.shop, "codex").caller.remember("No", scope="team", repo=SITE),
    ):
        with pytest.raises(NotAllowedError, match="belongs to the team"):
            write()
    assert there.import_file(rows, team=True).problems
    with pytest.raises(NotAllowedError, match="another team"):
        two.a.as_caller(two.site, "codex", team="first")

    assert there.remember("Global here", scope="team").team == "acme"
    assert two.a.as_caller(two.shop).remember("Named", scope="team", repo=SITE).team == "acme"
    assert there.import_file(io.StringIO("For them\n"), team=True, repo=SITE).team == "acme"
    assert there.import_file(io.StringIO("For me\n"), repo=SITE).imported == 1
    assert texts(two.acme) == ["For them", "Global here", "Named", THEIRS]


def test_a_forget_that_arrives_erases_the_copies_and_the_shared_original(two):
    two.a.file.update()
    original = remember_in(two.a, two.site, THEIRS)
    Agent(two.a.home, cwd=two.site).hears(f"Is it true that {THEIRS}?")
    in_site(two).propose(f"{THEIRS}, I think")
    [copy] = in_site(two).share(original.id)
    assert in_site(two).get(original.id).id == copy.id
    assert texts(in_site(two)) == [THEIRS]
    sync(two.acme, two.contractor)

    two.contractor.forget(copy.id)
    sync(two.acme, two.contractor)

    assert not files_holding(two.a.home, "lemurhost")


def test_a_team_entry_replaces_a_personal_one_but_not_the_reverse(two, facts):
    there, old = in_site(two), remember_in(two.a, two.site, "It runs on a laptop")

    new = there.remember("It runs in a rack", scope="team", replaces=old.id)

    assert (new.repo, there.get(old.id).replaced_by) == (SITE, [new.id])
    assert there.list(retired=True)[0].retirements[0].proposed_text == new.text
    with pytest.raises(NotAllowedError, match="would not see what replaces it"):
        there.remember("It runs at home", replaces=new.id)
    with pytest.raises(NotFoundError, match="--in first"):
        there.remember("It runs anywhere", scope="team", replaces=facts.everyones.id)
    assert there.retire(facts.mine.id, replaced_by=there.remember("Hi", scope="team").id)[0].retired


def test_a_draft_is_approved_for_the_team_that_it_is_about(two):
    theirs = two.contractor.remember("Written by the contractor", scope="team", repo=SITE)
    sync(two.acme, two.contractor)
    in_site(two, "codex").caller.forget(theirs.id)
    in_site(two).propose(THEIRS, repo=SITE)
    in_site(two).propose("Global, and said in the site")
    in_site(two).propose(OURS, repo=SHOP)

    drafts = two.a.as_caller(two.shop).drafts
    done = list(drafts.approve_each(drafts.pending(), team=True))

    assert (len(done), drafts.pending()) == (4, [])
    assert texts(two.acme) == ["Global, and said in the site", THEIRS]
    assert texts(two.a) == [OURS]


def test_the_change_feed_follows_the_team_and_the_person(two, facts):
    with in_site(two).changes() as feed:
        two.a.forget(facts.ours.id)
        two.a.remember("Unseen", scope="team")
        assert feed.get(0) is None
        added = two.acme.remember("Seen", scope="team")
        assert feed.notifier.wait(0)
        two.a.forget(facts.mine.id)

        changes = {(one.kind, one.id) for one in iter(lambda: feed.get(0), None)}

    assert changes == {("added", added.id), ("removed", facts.mine.id)}


def test_a_team_follows_a_rename_a_fork_a_copy_and_a_nested_repository(two, homes):
    remember_in(two.a, two.site, THEIRS, scope="team")
    set_url(two.site, "https://example.org/acme/portal")
    assert THEIRS in start_block(two.a.home, two.site)
    fresh = repository(homes.folder / "fresh", origin="git@example.org:acme/portal.git")
    fork = repository(homes.folder / "fork", origin="https://example.org/a/x", up=f"https://{SITE}")
    library = repository(homes.folder / "library")
    git(two.site, "-c", "protocol.file.allow=always", "submodule", "add", library, "library")
    nested = repository(two.site / "vendor", origin="https://example.org/acme/tools")
    git(homes.folder, "clone", two.site, copy := homes.folder / "copy")

    for folder in (two.site, fresh, fork, two.site / "library", nested, copy):
        assert two.a.as_caller(folder).teams.here().name == "acme"
    assert two.a.repos.team_of("example.org/a/x") == "acme"


def test_a_never_share_mark_holds_in_a_copy_of_the_folder(two, homes):
    two.a.as_caller(two.shop).repos.mark("never_share")
    git(homes.folder, "clone", two.shop, copy := homes.folder / "copy")

    with pytest.raises(NotAllowedError, match="never-share"):
        remember_in(two.a, copy, OURS, scope="team")


def test_a_teammates_alias_assigns_nothing(two):
    store = store_of(two.colleague)
    with store.writing():
        Repos(store, two.colleague._reader)._clones.write("team", [(SHOP, SITE)])
    sync(two.a, two.colleague)

    assert remember_in(two.a, two.shop, OURS, scope="team").team == "first"
    assert remember_in(two.a, two.site, THEIRS, scope="team").team == "acme"
    shop, elsewhere = two.a.as_caller(two.shop), two.a.as_caller(two.a.home)
    draft = shop.propose("A draft in the shop", repo=shop.repos.here())
    assert elsewhere.drafts.approve(draft.id, team=True).entry.team == "first"
    with pytest.raises(NotAllowedError, match="belongs to the team"):
        elsewhere.share(remember_in(two.a, two.shop, MINE).id)
    assert texts(two.acme) == [THEIRS]


def test_a_mark_from_before_a_rename_holds_in_the_second_team(two):
    two.a.as_caller(two.shop).repos.mark("never_share")
    set_url(two.shop, "https://example.org/us/bazaar")
    two.a.as_caller(two.shop).teams.use("acme")

    with pytest.raises(NotAllowedError, match="never-share"):
        remember_in(two.a, two.shop, OURS, scope="team")


def test_a_session_counts_for_a_team_only_if_it_stayed_there(two):
    for session, folders in {
        "s1": [two.site],
        "s2": [two.shop],
        "s3": [two.shop, two.site],
    }.items():
        for folder in folders:
            Agent(two.a.home, session, cwd=folder).hears(f"What about the wombat in {session}?")
    two.a.tend()

    for memory, expected in ((two.acme, ["s1"]), (two.a, ["s2"])):
        assert [*filter(memory.repos.team_check.has_stayed, ("s1", "s2", "s3"))] == expected
    assert "s2" not in {one.session for one in in_site(two).recall("wombat").excerpts}


def test_a_team_that_cannot_be_opened_or_told_is_refused(two, facts, homes):
    two.a.teams.use(two.a.teams.create("other").name, "example.org/other/app")
    remotes = {"origin": "example.org/a/x", "one": SITE, "two": "example.org/other/app"}
    both = repository(homes.folder / "both", **{k: f"https://{v}" for k, v in remotes.items()})
    with pytest.raises(AmbiguousError, match="acme or other"):
        two.a.as_caller(both)

    (both / ".git" / "config").write_text("[broken")
    with pytest.raises(AmbiguousError, match="git cannot read"):
        two.a.as_caller(both)

    shutil.rmtree(two.team.home)

    with pytest.raises(StoreError, match="the team acme is missing"):
        in_site(two)
    event = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(two.site)}
    assert GLOBAL not in run_hook(two.a.home, "claude-code", event)
    assert two.a.as_caller(two.site, team="first").teams.use("first").repos == (SITE,)


def test_a_second_home_follows_the_first_except_for_its_own_settings(two, monkeypatch):
    monkeypatch.setenv("LORELOG_ARCHIVE", "dir:/first")
    two.a.settings.set("team", "off")
    two.acme.settings.set("listen", "127.0.0.1:1")

    theirs = two.acme.settings.read()

    assert (theirs.team, theirs.archive) == (False, "")
    assert theirs.listen == "127.0.0.1:1" != two.a.settings.read().listen
    with pytest.raises(NotAllowedError, match="belongs in another team's home"):
        two.acme.remember(MINE)
    with pytest.raises(NotAllowedError, match="so it stays"):
        two.a.teams.discard("acme")


def test_the_commands_name_the_team(two, facts, homes):
    computer = Computer(homes.folder, "a1")
    computer.cwd = two.shop

    assert "for the team acme," in computer.say("remember", "Hi", "--team", cwd=two.site)
    assert "--in acme" in computer.refusal("show", facts.theirs.id)
    assert "no team 'nope'" in computer.refusal("list", "--in", "nope")
    assert computer.texts("--team", "--in", "acme") == ["Hi", THEIRS]
    assert computer.run("forget", facts.theirs.id, "--in", "acme")["team"] == "acme"
    assert "The team first keeps its 1 entry" in computer.say("team", "use", "acme")
    assert [one["current"] for one in computer.run("team", "list")] == [False, True]


def test_a_program_that_still_has_a_discarded_team_open_does_not_make_it_again(memory):
    team = memory.teams.create("acme")
    with Memory.open(team.home, embedder="keyword") as stale:
        memory.teams.discard("acme")

        for late in (stale.notifier, lambda: Memory.open(team.home)):
            with pytest.raises(StoreError):
                late()

    assert [one.name for one in memory.teams.list()] == ["first"]
    assert memory.teams.create("acme") == team


def test_ones_other_computer_gives_the_first_team_nothing_until_it_is_told_the_team(two, homes):
    join(laptop := homes.open("a2"), two.a, device=True)
    sync(laptop, two.a)
    there = laptop.as_caller(two.site)
    personal = there.remember(MINE, repo=SITE)

    for write in (
        lambda: there.remember(THEIRS, scope="team"),
        lambda: laptop.as_caller(two.shop).remember(THEIRS, scope="team", repo=SITE),
        lambda: there.share(personal.id),
    ):
        with pytest.raises(NotAllowedError, match=f"has given {SITE} to the team acme"):
            write()
    assert remember_in(laptop, two.shop, OURS, scope="team")

    laptop.teams.use("first", SITE)
    assert remember_in(laptop, two.site, "The site is ours", scope="team")
    sync(laptop, two.a)
    assert in_site(two).teams.here().name == "acme"


def test_a_repository_that_only_a_second_team_knows_is_not_the_firsts_by_default(two, facts, homes):
    app = repository(homes.folder / "app", origin="https://example.org/acme/app")
    for repo in ("example.org/acme/app", SHOP):
        two.contractor.remember("It needs Node 22", scope="team", repo=repo)
    sync(two.acme, two.contractor)

    with pytest.raises(NotAllowedError, match="the team acme has entries about"):
        remember_in(two.a, app, "It needs pnpm", scope="team")

    assert remember_in(two.a, two.shop, "It needs pnpm", scope="team").team == "first"
    two.a.teams.use("first", "example.org/acme/app")
    assert remember_in(two.a, app, "It needs pnpm", scope="team").team == "first"


def test_a_memory_that_stays_open_follows_an_assignment_by_another_process(two):
    two.a.remember(OURS, scope="team", repo=SHOP)
    with Memory.open(two.a.home, embedder="keyword") as other:
        other.teams.use("acme", SHOP)

    with pytest.raises(NotAllowedError, match="belongs to the team acme"):
        two.a.remember(THEIRS, scope="team", repo=SHOP)


def test_status_and_config_are_those_of_the_repositorys_team(two, facts, homes):
    computer = Computer(homes.folder, "a1")
    computer.cwd = two.site

    assert computer.run("status", "--in", "acme")["entries_by_scope"] == {"team": 1, "me": 1}
    assert "in the team acme" in computer.say("config", "set", "archive_batch", "7")
    assert computer.run("config", "get", "archive_batch", "--in", "first") == 0
    assert two.acme.settings.read().archive_batch == 7
    assert (
        "hunter"
        not in computer.attempt("config", "set", "archive", "git+https://a:hunter@x/y").stdout
    )
    assert not files_holding(two.a.home, "hunter")
    assert "no team 'nope'" in computer.refusal("config", "set", "mdns", "off", "--in", "nope")


def test_the_workspace_and_the_mirror_are_those_of_the_repositorys_team(two, homes):
    join(homes.open("w"), two.acme, workspace=True)
    two.a.settings.set("engine", "memwal")
    computer = Computer(homes.folder, "a1")
    computer.cwd = two.site

    assert computer.run("workspace", "status")["name"] == "w"
    assert "no workspace" in computer.refusal("workspace", "status", "--in", "first")
    computer.run("engine", "off")
    assert two.a.settings.read().engine == "memwal"
    assert two.acme.settings.read().memwal_namespace != two.a.settings.read().memwal_namespace


def test_a_key_names_one_entry_in_the_home_that_it_was_written_to(two):
    there, shop = in_site(two), two.a.as_caller(two.shop)
    shop.remember(OURS, scope="team", key="deploy")
    old = there.remember("It is unknown", scope="team", key="deploy", repo=SITE)
    mine = there.remember(MINE, key="deploy")

    new = shop.remember(THEIRS, scope="team", key="deploy", repo=SITE)

    assert (new.id, texts(two.acme)) == (old.id, [THEIRS])
    for caller in (there, shop):
        assert caller.get_by_key("deploy", repo=SITE) == new
        assert caller.get_by_key("deploy") == mine
    assert there.get_by_key("deploy", scope="team") is None


def test_a_key_is_free_again_once_its_entry_is_shared_with_a_second_team(two):
    there = in_site(two)
    [shared] = there.share(there.remember(THEIRS, key="deploy").id)

    again = there.remember(MINE, key="deploy")

    assert there.get(again.id).text == there.get_by_key("deploy").text == MINE
    assert (shared.key, texts(two.acme)) == (None, [THEIRS])


def test_pages_and_filters_run_through_both_homes(two, facts):
    there = in_site(two)
    for n in range(7):
        scope = "team" if n % 3 else "me"
        there.remember(f"Backup {n} runs at night", scope=scope, metadata={"n": n})
    whole, found = there.list(), there.recall("backup at night")

    assert [one for at in range(0, 10, 2) for one in there.list(limit=2, offset=at)] == whole
    pages = (there.recall("backup at night", limit=2, offset=at) for at in range(0, 10, 2))
    assert [hit.entry for page in pages for hit in page] == [hit.entry for hit in found]
    assert (len(whole), len(found)) == (9, 7)
    assert [one.metadata["n"] for one in there.list(metadata={"n": {"$gte": 5}})] == [6, 5]
    assert not there.recall("backup at night", min_confidence=1)


def test_forgetting_a_namespace_covers_the_team_and_the_person_and_no_other_team(two):
    kept = two.a.as_caller(two.shop).remember(OURS, scope="team", namespace="app")
    for scope, text in (("team", THEIRS), ("me", MINE)):
        in_site(two).remember(text, scope=scope, namespace="app")

    assert len(in_site(two).forget_namespace("app").ids) == 2

    assert two.a.as_caller(two.shop).list(namespace="app") == [kept]
    assert not (files_holding(two.a.home, "lemurhost") or files_holding(two.a.home, "tapirtea"))


def test_tidy_compares_a_second_teams_entries_with_ones_own(two):
    mine = in_site(two).remember("The staging database is on port 5433")
    theirs = in_site(two).remember("The staging database is on port 6543", scope="team")
    two.a.as_caller(two.shop).remember("The staging database is on port 7654", scope="team")

    [found] = [one for one in in_site(two).tidy() if one.other]

    assert (found.entry, found.other) == (mine, theirs)
    assert in_site(two).retire(mine.id, replaced_by=found.replaced_by)[0].retired


def test_what_is_related_to_a_new_entry_is_found_in_both_homes(two):
    two.a.as_caller(two.shop).remember("The staging database is on port 7654", scope="team")
    mine = in_site(two).remember("The staging database is on port 5433")
    theirs = in_site(two).remember("The staging database is on port 6543", scope="team")

    assert (in_site(two).related(theirs), in_site(two).related(mine)) == ([mine], [theirs])


def test_a_second_teams_lessons_are_listed_and_decided_in_its_home(two):
    lessons = [
        Suggestion(id=letter * 32, text=text, repo=SITE, evidence=())
        for letter, text in (("a", THEIRS), ("b", "Run make"))
    ]
    suggestions.follow(two.acme, lessons, ())
    drafts = two.a.as_caller(two.shop).drafts

    kept, dropped = drafts.pending()
    assert [one.id for one in drafts.approve_each([drafts.get(kept.id[:6])])] == [kept.id]
    drafts.dismiss(dropped.id)

    assert kept.details["team"] == "acme"
    assert [one.keep for one in suggestions.verdicts(two.acme)] == [True, False]
    assert not (drafts.pending() or suggestions.verdicts(two.a))


def test_a_forget_erases_a_second_teams_lesson_that_repeats_it_for_good(two):
    mine = two.a.remember("Deploy the site with the wombat script")
    lessons = [Suggestion(id="a" * 32, text=mine.text, repo=SITE, evidence=())]
    suggestions.follow(two.acme, lessons, ())
    assert files_holding(two.acme.home, "wombat")

    two.a.forget(mine.id)
    suggestions.follow(two.acme, lessons, ())

    assert files_holding(two.a.home, "wombat") == []
    assert [one.keep for one in suggestions.verdicts(two.acme)] == [False]


def test_an_import_for_a_second_team_keeps_private_rows_in_the_first_home(two, tmp_path):
    def imported(*rows):
        notes = [
            {"id": n, "sync_id": text, "type": "note", "title": "", "content": text, "scope": s}
            for n, (text, s) in enumerate(rows, 1)
        ]
        (tmp_path / "engram.json").write_text(json.dumps({"version": "1", "observations": notes}))
        return in_site(two).import_file(tmp_path / "engram.json", team=True)

    report = imported((THEIRS, "project"), (MINE, "personal"))

    assert (report.imported, report.kept_private, report.problems) == (2, 1, [])
    assert (texts(two.a), texts(two.acme)) == ([MINE], [THEIRS])
    again = imported((THEIRS, "project"), (MINE, "personal"))
    assert (again.imported, again.duplicates, again.retired) == (0, 2, 0)


def test_a_second_teams_home_takes_no_personal_entries_from_ones_other_computer(
    two, homes, tmp_path
):
    laptop = homes.open("a2")  # which has acme as its only team
    laptop.remember(MINE)
    join(laptop, two.acme, device=True)
    laptop.remember(THEIRS, scope="team")

    sync(laptop, two.acme)
    with Archive.open(laptop, tmp_path / "storage", include_me=True) as archive:
        archive.add()
        archive.flush()
    with Archive.open(two.acme, tmp_path / "storage") as archive:
        archive.add()
        assert not archive.pull().problems

    assert texts(two.acme) == [THEIRS]
    assert not files_holding(two.a.home, MINE)
    assert laptop.status().single_copy == 1
    assert {one.device: one.behind for one in laptop.status().peers}["a1"] == 0


def test_a_second_teams_drafts_that_cannot_be_opened_hold_up_no_forget(two):
    suggestions.follow(two.acme, [Suggestion(id="a" * 32, text="x", repo=SITE, evidence=())], ())
    with closing(apsw.Connection(str(two.acme.home / "local.db"))) as db:
        db.pragma("user_version", 99)

    assert two.a.forget(two.a.remember("A wombat").id).ids
