import json

import pytest

from lorelog import NotFoundError, limits
from lorelog.memory.internals import replica_of
from tests.builders import files_holding, sync
from tests.hooks import Agent
from tests.repositories import needs_git, repository
from tests.tokens import github_token


def events(memory, session="s1"):
    return memory.sessions.get(session)[1]


@pytest.mark.parametrize(
    ("tool", "given", "summary"),
    [
        ("Bash", {"command": "pytest -x  tests/"}, "pytest -x tests/"),
        ("Bash", {"command": "cat > a.py <<EOF\nwombat\nEOF"}, "cat > a.py << …"),
        ("Bash", {"command": "echo 'wombat' >> a.txt"}, "echo …"),
        ("Bash", {"command": "printf 'wombat\nmore' > a.txt"}, "printf …"),
        ("Bash", {"command": "sed -i 's/x/wombat/' a.txt"}, "sed …"),
        ("Bash", {"command": 'cd x && lorelog remember "wombat" --team'}, "lorelog remember"),
        ("Bash", {"command": "perl -pi -e 's/x/wombat/' f"}, "perl -pi -e …"),
        ("Bash", {"command": "sed --in-place s/x/wombat/ f"}, "sed …"),
        (
            "Bash",
            {"command": "lorelog recall x; $(which lorelog) remember wombat"},
            "lorelog remember",
        ),
        ("Bash", {"command": "git clone x/lorelog mydir"}, "git clone x/lorelog mydir"),
        ("Bash", {"command": "curl -u admin:wombat host"}, "curl -u admin:[password] host"),
        ("Bash", {"command": "gh x --password 'a wombat' -v"}, "gh x --password [password] -v"),
        ("Bash", {"command": "mysql -u root -pwombat db"}, "mysql -u root -p[password] db"),
        ("Bash", {"command": "curl --user=a:wombat host"}, "curl --user=a:[password] host"),
        ("Bash", {"command": "run --db-password wombat"}, "run --db-password [password]"),
        ("Bash", {"command": "psql --no-password shop"}, "psql --no-password shop"),
        ("Bash", {"command": "PGPASSWORD=wombat psql"}, "PGPASSWORD=[password] psql"),
        *(
            ("Bash", {"command": command % "wombat"}, command % "[password]")
            for command in (
                *("docker login -u a -p %s", "redis-cli -h db -a %s", "sqlcmd -U sa -P %s"),
                *("run --pass %s", "run -password %s", "java -Ddb.password=%s", "PASS=%s ./run"),
                *("db_password=%s make", "gpg --passphrase %s", "mariadb-dump -p%s"),
            )
        ),
        *(
            ("Bash", {"command": command}, command)
            for command in (
                *("docker run --name mysql -p 80:80 mongo", "find mysql -name login -print"),
                *("BYPASS=1 make", 'grep "token=" a.py', "play --ask-become-pass site.yml"),
            )
        ),
        ("Bash", {"command": "TOKEN=$(gh auth token) make"}, "TOKEN=$(gh auth token) make"),
        ("Bash", {"command": "lorelog list --tag wombat"}, "lorelog list"),
        ("Write", {"file_path": "/src/a.py", "content": "wombat"}, "/src/a.py"),
        (
            "Edit",
            {"file_path": "/src/a.py", "old_string": "wombat", "new_string": "x"},
            "/src/a.py",
        ),
        ("apply_patch", {"command": "*** Begin Patch\n*** Update File: a.py\n+wombat"}, "a.py"),
        ("Grep", {"pattern": "TODO", "path": "src"}, "TODO"),
        ("mcp__lorelog__remember", {"text": "wombat"}, "lorelog remember"),
        ("mcp_lorelog_recall", {"query": "wombat"}, "lorelog recall"),
        ("MCP:recall", {"query": "wombat"}, "lorelog recall"),
        ("mcp__mail__send", {"query": "wombat"}, None),
        ("NewTool", {"body": "wombat"}, None),
    ],
)
def test_a_summary_never_has_contents_diffs_output_or_our_arguments(memory, tool, given, summary):
    Agent(memory.home).calls(tool, given, tool_response={"stdout": "wombat"}, duration_ms=12.4)

    assert files_holding(memory.home, "wombat") == []
    (event,) = events(memory)
    assert (event.tool, event.summary, event.duration_ms, event.success) == (
        tool,
        summary,
        12,
        True,
    )


@pytest.mark.parametrize(
    ("host", "name", "fields", "success"),
    [
        ("claude-code", "PostToolUseFailure", {"error": "Exit code 1\nwombat"}, False),
        ("gemini", "AfterTool", {"tool_response": {"error": {"message": "wombat"}}}, False),
        ("codex", "PostToolUse", {"turn_id": "t", "tool_response": "Exit code: 2\nwombat"}, False),
        ("gemini", "AfterTool", {"tool_response": {"llmContent": "wombat\nExit Code: 2"}}, False),
        ("codex", "PostToolUse", {"turn_id": "t", "tool_response": "wombat"}, None),
    ],
)
def test_a_failure_is_recorded_where_the_host_tells_of_it(memory, host, name, fields, success):
    Agent(memory.home, host=host).send(name, tool_name="Bash", **fields)

    assert [event.success for event in events(memory)] == [success]
    assert files_holding(memory.home, "wombat") == []


def test_a_secret_is_masked_before_the_cut_and_before_the_disk(memory):
    agent, token = Agent(memory.home), github_token()
    key = "-----BEGIN " + "PRIVATE KEY-----\nwombat\n-----END " + "PRIVATE KEY-----"

    agent.calls("Bash", {"command": "x" * 185 + f" {token}"})
    agent.hears("é" * (limits.MAX_TURN_BYTES // 2 - 8) + f" {token} " + "more " * 9000)
    agent.says(f"the key is {key} and that is all")

    assert files_holding(memory.home, token[:10]) == files_holding(memory.home, "wombat") == []
    call, prompt, reply = events(memory)
    assert call.summary.endswith("[GitHub token]")
    assert limits.MAX_TURN_BYTES - 2 < len(prompt.text.encode()) <= limits.MAX_TURN_BYTES
    assert reply.text.endswith("[private key] and that is all")


def test_our_own_block_is_not_captured_as_part_of_a_prompt(memory):
    prompt = "<hook_context>- a remembered wombat</hook_context>\n\nCheck staging"

    Agent(memory.home, host="gemini").send("BeforeAgent", prompt=prompt)

    assert [event.text for event in events(memory)] == ["Check staging"]


def test_an_event_that_arrives_twice_is_recorded_once_and_a_real_repeat_twice(memory):
    agent = Agent(memory.home)
    for turn in ("t1", "t2", "t1"):
        for _ in range(2):
            agent.hears("go on", prompt_id=turn)
            memory.sessions.update()
        agent.calls("Bash", {"command": "make"}, tool_use_id=f"call-{turn}")
    for _ in range(2):
        agent.says("done")

    assert [event.kind for event in events(memory)] == ["prompt", "tool", "prompt", "tool", "reply"]


def test_tokens_are_counted_from_the_transcript_once_for_each_reply(memory, tmp_path):
    def line(id, output):
        usage = {"input_tokens": 10, "output_tokens": output, "cache_read_input_tokens": 100}
        return json.dumps({"requestId": "r", "message": {"id": id, "usage": usage}})

    def totals(count):
        usage = {"input_tokens": count, "cached_input_tokens": 5, "output_tokens": 7}
        return json.dumps({"payload": {"info": {"total_token_usage": usage}}})

    (tmp_path / "claude").write_text(
        "\n".join([line("a", 1), line("a", 5), '"usage"', line("b", 2)])
    )
    (tmp_path / "codex").write_text("\n".join([totals(20), totals(50)]))
    Agent(memory.home, "s1").says("x", transcript_path=str(tmp_path / "claude"))
    Agent(memory.home, "s2", host="codex").says("x", transcript_path=str(tmp_path / "codex"))
    for session, odd in (("s3", "/dev/zero"), ("s4", "/"), ("s5", "/" + "x" * 300)):
        Agent(memory.home, session).says("x", transcript_path=odd)

    counts = {
        s.id: s.tokens and (s.tokens.input, s.tokens.output, s.tokens.cached)
        for s in memory.sessions.latest()
    }
    assert counts == {"s1": (20, 7, 200), "s2": (45, 7, 5), "s3": None, "s4": None, "s5": None}


def test_recall_adds_excerpts_without_crowding_out_facts(memory):
    for n in range(6):
        Agent(memory.home, f"s{n}").says(f"The flaky test was fixed by retry number {n}.")
    assert [e.role for e in memory.recall("how was the flaky test fixed?").excerpts] == [
        "reply"
    ] * 3

    memory.remember_many({"text": f"Flaky test fact {n}"} for n in range(12))

    hits = memory.recall("flaky test")
    assert (len(hits), len(hits.excerpts)) == (8, 2)
    assert not memory.recall("flaky test", limit=3).excerpts
    assert not memory.recall("flaky test", scope="team").excerpts
    assert not memory.recall("which test covers invoices sent to European customers?").excerpts


def test_a_confined_memory_gets_no_excerpts(homes):
    Agent(homes.open("a").home).hears("about the wombat")

    assert not homes.open("a", namespace="app").recall("wombat").excerpts


def test_with_turns_off_none_is_recorded_and_none_is_recalled(memory):
    agent = Agent(memory.home)
    agent.hears("about the quokka")
    assert memory.recall("quokka").excerpts

    replica_of(memory).settings.set("turns", "off")
    agent.says("about the wombat")

    assert files_holding(memory.home, "wombat") == []
    assert not memory.recall("quokka").excerpts
    assert [event.kind for event in events(memory)] == ["prompt", "reply"]


@needs_git
def test_capture_can_be_turned_off_for_one_repository(memory, tmp_path):
    client = repository(tmp_path / "client", origin="git@host.org:client/app")
    ours = repository(tmp_path / "ours", origin="git@host.org:ours/app")
    replica_of(memory).settings.set("no_capture", ["host.org/client/app"])

    Agent(memory.home, "s1", cwd=client).hears("wombat")
    Agent(memory.home, "s1", cwd=tmp_path).says("wombat, said from another folder")
    Agent(memory.home, "s2", cwd=ours).hears("quokka")

    assert files_holding(memory.home, "wombat") == []
    assert [(s.id, s.repo, s.branch) for s in memory.sessions.latest()] == [
        ("s2", "host.org/ours/app", "trunk")
    ]


def test_forgetting_a_session_erases_it_and_no_other(memory):
    Agent(memory.home, "one").hears("about the wombat")
    Agent(memory.home, "one").calls("Read", {"file_path": "wombat.py"})
    Agent(memory.home, "two").hears("about the quokka")

    assert memory.sessions.forget("o") == ["one"]

    assert files_holding(memory.home, "wombat") == []
    assert [session.id for session in memory.sessions.latest()] == ["two"]


def test_a_teammates_forget_erases_copies_of_every_version_in_captured_text(homes):
    a, b = homes.team("a", "b")
    entry = a.remember("The mascot is a wombat.", scope="team")
    a.edit(entry.id, "The mascot is now a quokka from the island, " + "and so on " * 500)
    sync(a, b)
    agent = Agent(b.home)
    agent.hears("Is it true that the mascot is a wombat, or not?")
    b.sessions.update()
    agent.says(f"Memory says: {b.get(entry.id).text}")  # cut short, and still in the spool

    a.forget(entry.id)
    sync(a, b)

    assert files_holding(homes.folder, "wombat") == files_holding(homes.folder, "quokka") == []
    assert [event.text for event in events(b)] == [
        "Is it true that [forgotten], or not?",
        "Memory says: [forgotten]",
    ]


@pytest.mark.parametrize("session", ["s1", None], ids=["a known session", "an unknown one"])
def test_forgetting_erases_the_turn_in_which_the_entry_was_saved(memory, session):
    agent = Agent(memory.home)
    agent.hears("first, something else")
    agent.says("done with that")
    agent.hears("keep in mind that we call it wombat")
    entry = memory.remember("The project's code name: wombat", agent="claude-code", session=session)
    agent.calls("mcp__lorelog__remember", {"text": entry.text})
    agent.says("Saved the wombat name.")
    agent.hears("thanks")

    memory.forget(entry.id)

    assert files_holding(memory.home, "wombat") == []
    assert [e.text for e in events(memory) if e.text] == [
        "first, something else",
        "done with that",
        "thanks",
    ]


def test_forgetting_a_persons_own_entry_erases_no_agents_turn(memory):
    entry = memory.remember("typed at a terminal")
    Agent(memory.home).hears("an unrelated prompt")
    Agent(memory.home).calls("mcp__lorelog__remember", {})

    memory.forget(entry.id)

    assert events(memory)[0].text == "an unrelated prompt"


def test_the_turn_in_which_an_agent_forgets_is_not_kept(memory):
    agent = Agent(memory.home)
    agent.hears("forget that thing about the wombat")
    agent.calls("mcp__lorelog__forget", {"id": "abcd"})
    agent.says('I forgot "The mascot is a wombat".')
    agent.hears("thanks")

    assert [event.text for event in events(memory)] == [None, None, None, "thanks"]
    assert files_holding(memory.home, "wombat") == []


def test_a_copy_that_the_cut_left_unfinished_is_erased_and_a_mere_likeness_is_not(memory):
    fact = "The quokka lives in a house by the river, near the mill"
    Agent(memory.home).calls("Grep", {"pattern": "x" * 165 + f" {fact}"})
    Agent(memory.home).says("The quokka lives in a house of cards, as they say")

    memory.forget(memory.remember(fact).id)

    call, reply = events(memory)
    assert call.summary.endswith("x [forgotten]") and "house of cards" in reply.text


def test_a_long_prompt_without_spaces_keeps_its_beginning(memory):
    Agent(memory.home).hears("see " + "汉" * 20_000)

    assert len(events(memory)[0].text) > 1300


def test_facts_are_recalled_though_the_store_of_sessions_is_damaged(homes):
    memory = homes.open("a")
    memory.remember("a fact")
    (memory.home / "local.db").write_bytes(b"junk" * 2000)

    assert [hit.entry.text for hit in memory.recall("fact")] == ["a fact"]
    assert memory.status().entries == 1


def test_a_version_is_erased_where_a_longer_one_only_seems_to_begin(memory):
    Agent(memory.home).hears("We deploy on Tuesdays and Mondays")
    entry = memory.remember("We deploy on Tuesdays")
    memory.edit(entry.id, "We deploy on Tuesdays and Fridays only")

    memory.forget(entry.id)

    assert events(memory)[0].text == "[forgotten] and Mondays"


def test_geminis_calls_that_end_in_the_same_millisecond_are_all_recorded(memory):
    for path in ("a.py", "b.py", "b.py"):
        Agent(memory.home, host="gemini").calls("read_file", {"file_path": path}, timestamp="noon")

    assert [event.summary for event in events(memory)] == ["a.py", "b.py"]


def test_a_damaged_copy_of_the_settings_loses_no_event(memory):
    replica_of(memory).settings.set("turns", "off")
    Agent(memory.home).calls("Bash", {"command": "make"})
    (memory.home / "spool/.settings").write_bytes(bytes(40))

    Agent(memory.home).hears("wombat")

    assert files_holding(memory.home, "wombat") == []
    assert [event.kind for event in events(memory)] == ["tool", "prompt"]


def test_a_huge_limit_and_an_id_that_is_not_text_get_plain_answers(memory):
    Agent(memory.home).hears("hello")

    assert len(memory.sessions.latest(10**30)) == 1
    with pytest.raises(NotFoundError):
        memory.sessions.get("\udcff")
