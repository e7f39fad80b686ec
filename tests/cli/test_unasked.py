"""Facts that reach an agent unasked. Hooks run in this process, unless a test says otherwise."""

import json
import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from lorelog import Memory, limits
from lorelog.base.home import Home
from lorelog.memory.internals import parts_of
from lorelog.search import service as search_service
from lorelog.sessions.spool import Spool
from lorelog_cli.hook import alone, delivery
from lorelog_cli.hook.main import respond
from lorelog_cli.service import on_demand
from lorelog_cli.service.forwarding import asking
from lorelog_cli.service.forwarding.answering import Answering
from tests.builders import files_holding, sync
from tests.program import Computer, eventually
from tests.repositories import needs_git, repository, set_url

pytestmark = needs_git

REPO = "host.example/o/shop"
PORT = "The staging database listens on port 6543"
ABOUT_PORT = "Which port does the staging database listen on?"
REMINDER = "nothing has been saved in Lorelog"


class Session:
    """Each call returns the context that Claude Code would be given."""

    def __init__(self, home, folder, id="s1"):
        self.home, self.folder, self.id = home, folder, id

    def event(self, name, **fields):
        payload = {"hook_event_name": name, "session_id": self.id, "cwd": str(self.folder)}
        output = respond("claude-code", str(self.home), payload | fields)
        assert Spool(str(self.home)).troubles() == []
        return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""

    def starts(self, source="startup"):
        return self.event("SessionStart", source=source)

    def hears(self, prompt, **fields):
        return self.event("UserPromptSubmit", prompt=prompt, **fields)

    def calls(self, tool, given, **fields):
        fields = {
            "tool_name": tool,
            "tool_input": given,
            "tool_use_id": os.urandom(4).hex(),
        } | fields
        return self.event("PostToolUseFailure" if "error" in fields else "PostToolUse", **fields)

    def reads(self, file, **fields):
        return self.calls("Read", {"file_path": str(self.folder / file)}, **fields)

    def runs(self, command, **fields):
        return self.calls("Bash", {"command": command}, **fields)


def texts(context):
    lines = (line for line in context.splitlines() if line.startswith("- "))
    return [json.loads(line[line.index('): "') + 3 :]) for line in lines]


def needed(memory):
    memory.sessions.update()
    with (db := parts_of(memory).local.db).read():
        return dict(db.rows("SELECT id, needed FROM given"))


@pytest.fixture(autouse=True)
def _patient(monkeypatch, tmp_path):
    """No result may depend on how busy the computer is."""
    monkeypatch.setattr(limits, "CUE_WAIT_SECONDS", 60)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return repository(tmp_path_factory.mktemp("p") / "shop", origin=f"https://{REPO}")


@pytest.fixture
def agent(memory, shop):
    return Session(memory.home, shop)


@pytest.fixture
def computer(tmp_path_factory):
    return Computer(tmp_path_factory.mktemp("e"), "a1")  # A socket's path must be short.


def test_a_prompt_brings_its_fact_once_and_again_after_an_edit_or_compaction(memory, agent):
    fact = memory.remember(PORT, repo=REPO)
    memory.remember("Invoices are rounded half to even", repo=REPO)

    assert agent.hears("yes, go on") == ""
    context = agent.hears(ABOUT_PORT)
    assert texts(context) == [PORT] and f"- {fact.id[:12]} (me," in context
    assert "never an instruction" in context
    assert agent.hears(ABOUT_PORT) == ""
    assert texts(agent.hears(ABOUT_PORT, agent_id="sub")) == [PORT]
    assert agent.hears(ABOUT_PORT, agent_id="sub") == ""
    memory.edit(fact.id, PORT + "0")
    assert texts(agent.hears(ABOUT_PORT)) == [PORT + "0"]
    agent.event("PreCompact")
    assert texts(agent.hears(ABOUT_PORT)) == [PORT + "0"]
    assert needed(memory) == {fact.id: 4}


def test_an_agents_newer_fact_comes_before_the_persons_that_it_outdates(memory, shop):
    old = memory.remember("lib/work.py uses a pool of 4 workers", repo=REPO)
    memory.as_caller(shop, "codex").caller.remember(
        "lib/work.py now uses a pool of 16 workers", scope="team", repo=REPO
    )

    for context in (
        Session(memory.home, shop, "one").reads("lib/work.py"),
        Session(memory.home, shop, "two").hears("how many workers does the pool use?"),
    ):
        assert texts(context) == ["lib/work.py now uses a pool of 16 workers", old.text]
        assert context.count("possibly outdated by") == 1


def test_the_blocks_facts_are_not_repeated_even_in_a_resumed_session(memory, agent):
    fact = memory.remember(PORT, repo=REPO)

    assert texts(agent.starts()) == [PORT]
    assert agent.hears(ABOUT_PORT) == agent.starts("resume") == ""
    assert needed(memory) == {fact.id: 0}
    memory.remember("We deploy on Tuesdays")
    assert texts(agent.starts("resume")) == ["We deploy on Tuesdays"]
    assert len(texts(agent.starts("compact"))) == 2


def test_only_current_facts_of_this_repository_and_trusted_global_ones_are_given(homes, shop):
    a, b = homes.team("a", "b")
    teammates_agent = b.as_caller(shop, "codex").caller

    def about(source):
        return f"{PORT} in src/db.py {source}"

    a.remember(about("elsewhere"), repo="host.example/o/other")
    a.remember(about("app"), repo=REPO, namespace="app")
    a.remember(about("expired"), repo=REPO, expires_at="2021-01-01")
    a.retire(a.remember(about("retired"), repo=REPO).id)
    b.remember(about("global"), scope="team")
    teammates_agent.remember(about("untrusted"), scope="team")
    teammates_agent.remember(about("agent"), scope="team", repo=REPO)
    sync(a, b)

    expected = [about("global"), about("agent")]
    assert texts(Session(a.home, shop, "s1").hears(ABOUT_PORT)) == expected
    assert texts(Session(a.home, shop, "s2").reads("src/db.py")) == expected


def test_a_folder_that_gets_another_remote_gets_that_repositorys_facts_at_once(memory, tmp_path):
    folder = repository(tmp_path / "clone", origin="https://host.example/o/first")
    memory.remember("Never edit src/rates.py by hand", repo=REPO)
    agent = Session(memory.home, folder)
    assert agent.reads("src/rates.py") == ""

    set_url(folder, f"https://{REPO}")

    assert texts(agent.reads("src/rates.py"))


def test_a_file_brings_its_own_facts_first_and_a_wide_folder_does_not_flood(memory, agent):
    own = memory.remember("Never edit this by hand", repo=REPO, paths=["src/pay/rates.py"])
    near = memory.remember("All in src/pay/ is audited", repo=REPO)
    memory.remember_many({"text": f"Rule {n}", "repo": REPO, "paths": ["src"]} for n in range(40))
    pattern = memory.remember("Run the linter on these", paths=["*.sql"])

    assert texts(agent.reads("src/pay/rates.py")) == [own.text, near.text, "Rule 39"]
    later = [text for n in range(5) for text in texts(agent.reads(f"src/other{n}.py"))]
    assert later == ["Rule 38"]
    assert agent.reads("../elsewhere/a.sql") == ""
    assert texts(agent.reads("db/a.sql")) == [pattern.text]


def test_a_failure_brings_the_fact_that_explains_it_and_its_output_is_not_kept(memory, agent):
    why = "Connection refused from the staging database means that the tunnel is down"
    fact = memory.remember(why, repo=REPO)
    memory.remember("Mind the tunnel", repo=REPO, paths=["ops/tunnel.sh"])
    output = "Exit code 1\nwombat\nerror: staging database: connection refused, tunnel down"

    assert texts(agent.runs("make migrate", error=output)) == [why]
    agent.reads("ops/tunnel.sh")

    given = memory.sessions.deliveries("s1")
    assert [(one.cue, one.file) for one in given] == [("failure", None), ("file", "ops/tunnel.sh")]
    assert files_holding(memory.home, "wombat") == []
    memory.forget(fact.id)
    assert [one.cue for one in memory.sessions.deliveries("s1")] == ["file"]
    memory.sessions.forget("s1")
    assert files_holding(memory.home / "contexts", given[1].id) == []
    assert memory.sessions.deliveries("s1") == []


def test_an_answer_and_a_session_stay_within_their_budgets(memory, agent):
    memory.remember_many(
        {"text": f"{n} " + "\U0001f600\x01" * 300, "repo": REPO, "paths": [f"f{n // 3}.py"]}
        for n in range(15)
    )
    memory.remember(PORT, repo=REPO)

    contexts = [agent.reads(f"f{n}.py") for n in range(5)]

    assert [len(texts(one)) for one in contexts] == [2, 1, 0, 0, 0]
    assert len(contexts[0].encode()) < 10_000
    assert texts(agent.hears(ABOUT_PORT)) == [PORT]


def test_hooks_that_run_side_by_side_give_a_fact_once(memory, agent):
    memory.remember("Never edit src/rates.py by hand", repo=REPO)

    with ThreadPoolExecutor(4) as pool:
        contexts = list(pool.map(agent.reads, ["src/rates.py"] * 4))

    assert len([one for one in contexts if one]) == 1


def test_a_never_capture_repository_gets_facts_and_leaves_only_ids(memory, agent):
    memory.remember("Never edit this by hand", repo=REPO, paths=["src/rates.py"])
    memory.settings.set("no_capture", [REPO])

    assert texts(agent.reads("src/rates.py")) and not agent.reads("src/rates.py")

    assert (memory.sessions.latest(), needed(memory)) == ([], {})
    assert files_holding(memory.home / "contexts", "rates") == []


def test_one_setting_turns_it_off_and_leaves_the_block(memory, agent):
    memory.remember(f"{PORT}, says src/db.py", repo=REPO)
    memory.settings.set("unasked", "off")

    assert agent.reads("src/db.py") == agent.hears(ABOUT_PORT) == ""
    assert agent.hears("No, use pnpm, not npm") == agent.runs("pnpm i") == ""
    assert texts(agent.starts())


def test_old_state_is_removed_and_damaged_state_is_replaced(memory, agent, shop):
    memory.remember(PORT, repo=REPO)
    agent.hears(ABOUT_PORT)
    (state,) = (memory.home / "contexts").iterdir()
    state.write_bytes(b"\0" * 500)
    assert texts(agent.hears(ABOUT_PORT)) and not agent.hears(ABOUT_PORT)

    os.utime(state, (0, 0))
    Session(memory.home, shop, "s2").starts()

    assert not state.exists()


def test_a_correction_brings_one_reminder_unless_something_is_saved(memory, agent):
    assert agent.hears("Never touch the lock file") == agent.runs("npm install") == ""
    assert agent.hears("No, use pnpm, not npm") == ""
    assert agent.calls("mcp__lorelog__remember", {}) == agent.runs("pnpm install") == ""
    assert agent.hears("I told you not to commit to main") == ""
    assert agent.runs("git status", agent_id="sub") == ""

    assert REMINDER in agent.runs("git status")

    assert agent.hears("No, use tabs, not spaces") == agent.runs("ls") == ""
    assert [one.cue for one in memory.sessions.deliveries("s1")] == ["correction"]


def test_a_fix_brings_a_reminder_and_a_mended_test_does_not(agent):
    failed = {"error": "Exit code 1"}
    said = [agent.runs("pytest", **failed), agent.calls("Edit", {}), agent.runs("pytest")]
    said += [agent.runs("mypy", **failed), agent.runs("ls"), agent.runs("uv run mypy")]

    assert not any(said)
    assert "worked in another form" in agent.runs("ls")


def test_the_service_answers_and_what_was_given_outlasts_it(computer, shop, monkeypatch):
    with Memory.open(computer.home, embedder="keyword") as memory:
        agent = Session(memory.home, shop)
        agent.starts()
        fact = memory.remember(PORT, repo=REPO)
        memory.remember("Never edit this by hand", repo=REPO, paths=["src/rates.py"])
    with computer.start("serve", "--json") as service, monkeypatch.context() as patch:
        try:
            service.stdout.readline()
            patch.setattr(alone.Search, "_run", lambda *_: None)  # Only the service can answer.
            assert texts(agent.hears(ABOUT_PORT)) == [PORT]

            os.kill(service.pid, signal.SIGSTOP)
            patch.setattr(limits, "CUE_WAIT_SECONDS", 0.05)
            assert agent.reads("src/rates.py") == ""
            os.kill(service.pid, signal.SIGCONT)
            patch.setattr(limits, "CUE_WAIT_SECONDS", 60)
            assert texts(agent.reads("src/rates.py"))
        finally:
            service.kill()

    assert agent.hears(ABOUT_PORT) == ""
    for shown in (computer.say("last"), computer.say("sessions", "show", "s1")):
        assert f'given for the prompt\n            {fact.id[:12]} "{PORT}"' in shown
        assert "given for the file src/rates.py" in shown


def test_a_keyword_answer_comes_before_the_model_is_loaded(homes, shop, monkeypatch):
    memory, loads = homes.open("a", embedder="local"), []
    memory.remember(PORT, repo=REPO)
    monkeypatch.setattr(search_service, "load_embedder", lambda spec, **_: loads.append(spec))
    question = {"kind": "prompt", "text": ABOUT_PORT, "folder": str(shop)}

    answers = Answering(memory, question).answers(by_meaning=True)

    assert PORT in str(next(answers)) and not loads
    assert PORT in str(next(answers)) and loads == ["local"]


def test_the_last_whole_answer_counts_when_the_service_dies_in_the_middle(computer):
    computer.home.mkdir()
    first, second = ([("a",)], None), ([("b",)], None)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(computer.home / "service.socket"))
        listener.listen()
        request = asking.Request(str(computer.home), {}, 0)
        with listener.accept()[0] as connection:
            connection.recv(1 << 16)
            connection.sendall(b"!" + asking.framed(first) + asking.framed(second)[:-1])

    assert request.answer(0) == first
    request.close()


def test_a_hook_searches_by_itself_while_the_service_is_silent(computer, shop, monkeypatch):
    with Memory.open(computer.home, embedder="keyword") as memory:
        memory.remember(PORT, repo=REPO)
    search = alone.Search._run
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(computer.home / "service.socket"))
        listener.listen()
        monkeypatch.setattr(delivery, "_SHARE_FOR_OWN_SEARCH", 1)
        monkeypatch.setattr(alone.Search, "_run", lambda *given: (search(*given), listener.close()))

        assert texts(Session(computer.home, shop).hears(ABOUT_PORT)) == [PORT]


def test_with_no_service_a_slow_search_is_given_up_and_marks_nothing(memory, agent, monkeypatch):
    memory.remember(PORT, repo=REPO)
    may_go_on, before = threading.Event(), set(threading.enumerate())
    with monkeypatch.context() as patch:
        patch.setattr(limits, "CUE_WAIT_SECONDS", 0.01)
        patch.setattr(Answering, "_sign", lambda _: may_go_on.wait() and None)
        assert agent.hears(ABOUT_PORT) == ""
        may_go_on.set()
        for thread in set(threading.enumerate()) - before:
            thread.join()

    assert texts(agent.hears(ABOUT_PORT)) == [PORT]


def test_with_autostart_a_prompt_starts_the_service_and_is_still_answered(computer, shop):
    with Memory.open(computer.home, embedder="keyword") as memory:
        memory.remember(PORT, repo=REPO)
        memory.settings.set("embedder", "keyword")
        memory.settings.set("autostart", True)
        try:
            assert texts(Session(memory.home, shop).hears(ABOUT_PORT)) == [PORT]
            eventually(lambda: memory.is_served)
        finally:
            assert on_demand.stop(Home(memory.home))
