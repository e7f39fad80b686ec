"""A forget erases its copies on this computer, and nothing that only looks a little like one."""

import pytest

from lorelog.base.home import Home
from lorelog.base.times import now_us
from lorelog.memory.internals import parts_of
from lorelog.memory.local_contents import sessions_database
from lorelog.sessions import copies, run_index
from lorelog.sessions.copies import Copies
from lorelog.sessions.spool import Spool
from tests.builders import files_holding, sync
from tests.core.memory_file.editors import Editor
from tests.hooks import Agent

SALARY = "My salary is 91000 at Acme Corporation"


def captured(memory):
    return [event.text for event in memory.sessions.get("s1")[1]]


def drafted(memory):
    return [draft.text for draft in memory.drafts.pending()]


@pytest.mark.parametrize(
    ("short", "mine"),
    [
        ("use yarn", "never use yarn in the billing repo"),
        ("use yarn", "in the billing repo, use yarn"),
        ("Deploy on Fridays.", "never deploy on Fridays"),
        ("always use TypeScript", "we do not always use TypeScript"),
        ("yarn test", "never run `yarn test` here"),
        ("port 5433", "staging is on port 5433"),
        ("avoid global variables", "we avoid global variables only in the billing repo"),
        ("use Python 3.12", "never use Python 3.12 in the billing repo"),
        ("run database migrations by hand", "don't run database migrations by hand in billing"),
        ("tab", "use tab stops in the table"),
        ("use C", "use C++"),
        ("使用yarn", "不要在计费仓库使用yarn"),
        ("используй yarn", "не используй yarn"),
    ],
)
def test_a_teammates_short_text_leaves_my_own_words_alone(homes, short, mine):
    a, b = homes.team("a", "b")
    entry = b.remember(short, scope="team")
    sync(a, b)
    a.propose(mine)
    Agent(a.home).hears(mine)
    editor = Editor(a).type(f"# {mine}").save()
    editor.path.with_suffix(".bak").write_text(editor.buffer)

    b.forget(entry.id)
    sync(a, b)

    assert (a.list(), drafted(a), captured(a)) == ([], [mine], [mine])
    assert f"# {mine}\n" in editor.path.read_text()
    assert editor.path.with_suffix(".bak").exists()


@pytest.mark.parametrize(
    ("fact", "before"),
    [("555 0199 2041", "Call the office, not "), ("Ana Ruiz owes me 9100", "Believe it or not. ")],
)
def test_a_denial_does_not_keep_a_number_or_the_next_sentence(fact, before):
    assert Copies([fact]).erased_from(before + fact) == f"{before}[forgotten]"


def test_a_short_text_goes_where_it_stands_whole(memory):
    memory.propose("Use yarn.")
    memory.propose("Use yarn. It is what the billing repo needs.")
    Agent(memory.home).hears("use yarn")
    Agent(memory.home).says('Memory says "use yarn", so I did.\n- Use yarn.\nSaved: use yarn')
    editor = Editor(memory).type("# use yarn").save()

    memory.forget(memory.remember("use yarn").id)

    assert drafted(memory) == ["Use yarn. It is what the billing repo needs."]
    assert captured(memory) == [
        "[forgotten]",
        'Memory says "[forgotten]", so I did.\n- [forgotten].\nSaved: [forgotten]',
    ]
    assert "# [forgotten]\n" in editor.path.read_text()


def test_a_short_text_takes_the_prompt_that_it_came_from(memory):
    Agent(memory.home).hears("Remember this: use yarn. Then fix the yarn build.")
    (draft,) = memory.drafts.pending()

    memory.forget(memory.drafts.approve(draft.id).entry.id)

    assert files_holding(memory.home, "yarn") == []


@pytest.mark.parametrize(
    ("fact", "sentence"),
    [
        (SALARY, "Your salary is 91000 at Acme Corporation"),
        (SALARY, "So your **salary is $91,000** at ACME corporation, you said"),
        (
            f"{SALARY} and the bonus comes in March, after the audit",
            "You earn 91000 at Acme Corporation and the bonus comes later",
        ),
        (f"I moved to Leeds. {SALARY}. I cycle there.", "Your salary is 91000 at Acme Corporation"),
        ("I was diagnosed with type 2 diabetes", "You were diagnosed with type 2 diabetes"),
        ("My daughter goes to my old school", "Your daughter goes to your old school"),
        ("I told Ana that I am ill and I quit", "You told Ana that you are ill and you quit"),
        ("Моя зарплата 91000 в корпорации Акме", "Ваша зарплата 91000 в корпорации Акме"),
        ("我在阿克米公司的工资是九万一千元", "你在阿克米公司的工资是九万一千元"),
        ("私の給料はアクメ社で91000ドルです", "あなたの給料はアクメ社で91000ドルですね"),
        (
            "제 연봉은 아크메 회사에서 91000달러입니다",
            "당신의 연봉은 아크메 회사에서 91000달러입니다",
        ),
        ("เงินเดือนของฉันคือเก้าหมื่นบาทที่บริษัทแอคมี", "เงินเดือนของคุณคือเก้าหมื่นบาทที่บริษัทแอคมี"),
        ("मेरा वेतन एक्मे निगम में 91000 रुपये है", "आपका वेतन एक्मे निगम में 91000 रुपये है"),
        ("Mon café préféré est à Besançon", "Ton cafe\u0301 préfe\u0301ré est à Besançon"),
    ],
)
def test_a_captured_sentence_that_shares_a_long_run_goes(memory, fact, sentence):
    Agent(memory.home).says(f"I looked it up. {sentence}. Anything else?")

    memory.forget(memory.remember(fact).id)

    assert captured(memory) == ["I looked it up. [forgotten]. Anything else?"]
    assert files_holding(memory.home, sentence[-12:]) == []
    assert not memory.recall(fact).excerpts


@pytest.mark.parametrize(
    ("fact", "sentence"),
    [
        (SALARY, "Acme Corporation makes anvils, and my salary is fine"),
        (
            "Let me know if you have any questions about the Acme merger",
            "Let me know if you have any questions about the patch",
        ),
        (
            "Please make sure that you run the tests before a release",
            "Please make sure that you run the linter",
        ),
        (
            "As far as I know, the best way to do this is a cron job",
            "As far as I know, the best way to do this is to ask",
        ),
        (
            "apps/billing/server/invoices/rounding.py is flaky",
            "I read apps/billing/server/invoices/rounding.py",
        ),
        ("The staging database is on port 543", "The staging database is on port 5433"),
        ("如果你有任何问题请告诉我收购的事", "如果你有任何问题请告诉我"),
        (
            "Пожалуйста, дай мне знать, если покупка Акме сорвётся",
            "Пожалуйста, дай мне знать, если тест упадёт",
        ),
    ],
)
def test_a_captured_sentence_that_shares_only_stock_phrases_stays(memory, fact, sentence):
    Agent(memory.home).says(sentence)

    memory.forget(memory.remember(fact).id)

    assert captured(memory) == [sentence]


def test_a_draft_goes_if_it_says_the_same_and_stays_if_it_corrects_it(memory):
    memory.propose("The user's salary is 91000 at Acme Corporation")
    memory.propose("We deploy the billing service on Fridays")
    entries = memory.remember_many(
        {"text": text} for text in (SALARY, "We deploy the billing service on Tuesdays")
    )

    memory.forget(*(entry.id for entry in entries))

    assert drafted(memory) == ["We deploy the billing service on Fridays"]


@pytest.mark.parametrize(
    ("fact", "mine"),
    [
        ("Always use yarn in the billing repo", "Never use yarn in the billing repo"),
        ("Do not deploy billing on Fridays", "We deploy billing on Fridays"),
        ("The billing repo installs with npm", "The billing repo installs with bun"),
        ("The billing workers are limited to 4", "The billing workers are limited to 8"),
    ],
)
def test_a_draft_or_comment_that_says_something_else_stays(memory, fact, mine):
    memory.propose(mine)
    editor = Editor(memory).type(f"# {mine}").save()

    memory.forget(memory.remember(fact).id)

    assert (drafted(memory), mine in editor.path.read_text()) == ([mine], True)


def test_each_of_thousands_of_similar_texts_is_found():
    facts = [f"My service {n} listens on port {n % 7} of host {n % 11}" for n in range(3_000)]
    found = Copies(facts)

    assert {found.erased_from_turn(f"Well, {fact} today") for fact in facts} <= {
        "Well, [forgotten] today",
        "[forgotten]",
    }
    assert {found.erased_from_turn(f"Your{fact[2:]}") for fact in facts} == {"[forgotten]"}


@pytest.mark.parametrize("unit", ["again and again ", "a ", "工资"])
def test_the_work_grows_only_with_the_text_even_if_it_repeats_itself(monkeypatch, unit):
    hashed = []
    monkeypatch.setattr(copies, "hash", lambda it: hashed.append(0) or hash(it), raising=False)

    def work(count):
        hashed.clear()
        assert Copies([f"{unit * count}end"]).is_in(f"{unit * 2 * count}other")
        return len(hashed)

    assert work(2_000) < 2.2 * work(1_000)


def test_a_forget_reads_only_the_captured_texts_that_may_hold_a_copy(memory, monkeypatch):
    monkeypatch.setattr(run_index, "_MOST_WAITING", 0)
    monkeypatch.setattr(run_index, "_PART_ROWS", 2)
    spool, read, erased_from_turn = Spool(str(memory.home)), [], Copies.erased_from_turn
    monkeypatch.setattr(
        Copies, "erased_from_turn", lambda *all: (read.append(all[1]), erased_from_turn(*all))[1]
    )

    def capture(session, *texts):
        for text in texts:
            event = {"agent": "codex", "session": session, "at_us": now_us()}
            spool.put(event | {"kind": "prompt", "text": text})
            spool.put(event | {"kind": "tool", "tool": "Bash", "summary": text})
        memory.tend()

    capture("s1", "The weather is pleasant in Lisbon")
    capture("gone", "The harbour is closed in winter", "So is the lighthouse at Sagres")
    memory.sessions.forget("gone")  # The numbers of its events are used again.
    capture(
        "s1", "Your salary is 91,000 at Acme Corporation. Wombats dig burrows at night. Use YARN"
    )
    for text, word in (
        (SALARY, "salary"),
        ("Wombats dig burrows at night", "Wombats"),
        ("use yarn", "YARN"),
    ):
        read.clear()
        memory.forget(memory.remember(text).id)
        assert len(read) == 2 and files_holding(memory.home, word) == []

    memory.sessions.forget("s1")
    with (db := parts_of(memory).local.db).read():
        assert db.rows("SELECT * FROM captured_runs") == []


@pytest.mark.parametrize(
    "damage", ["UPDATE captured_runs_ends SET number = 64", "UPDATE captured_runs SET place = 64"]
)
def test_damage_to_the_index_of_captured_texts_is_found_and_mended(memory, monkeypatch, damage):
    monkeypatch.setattr(run_index, "_MOST_WAITING", 0)
    Agent(memory.home).hears(SALARY)
    memory.tend()
    assert sessions_database(Home(memory.home)).is_sound()
    with (db := parts_of(memory).local.db).write():
        db.execute(damage)

    assert sessions_database(Home(memory.home)).mend()

    memory.forget(memory.remember(SALARY).id)
    assert captured(memory) == ["[forgotten]"] and files_holding(memory.home, "salary") == []
