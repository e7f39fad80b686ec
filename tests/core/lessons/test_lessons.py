from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from lorelog.lessons import evaluate, find_lessons
from lorelog.lessons.directives import CUES, directives_in
from lorelog.memory.internals import replica_of
from lorelog.sessions.records import Session, SessionEvent
from tests.builders import files_holding
from tests.hooks import Agent

REPO = "example.org/acme/shop"
EDIT = ("Edit", "src/cart.py", True)
READ = ("Read", "package.json", True)
PNPM = ["no, use pnpm, not npm", "Don't use npm.", "we use pnpm here"]


def fails(command):
    return ("Bash", command, False)


def works(command):
    return ("Bash", command, True)


def session(number, *steps, repo=REPO):
    """A step is a prompt, or a tool's name, summary and success."""
    start, events = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number), []
    for count, step in enumerate(["tidy the cart module", READ, *steps]):
        at = start + timedelta(seconds=count)
        if isinstance(step, str):
            events.append(SessionEvent("prompt", at, step, None, None, None, None))
        else:
            events.append(SessionEvent("tool", at, None, step[0], step[1], None, step[2]))
    return Session(f"s{number}", "claude-code", repo, None, start, at, True, 0, 0, None), events


def texts(*stories):
    return [one.text for one in find_lessons(session(n, *steps) for n, steps in enumerate(stories))]


NOISE = {
    "a test that passes after an edit": [fails("cargo test"), EDIT, works("cargo test --all")],
    "an edit by the shell": [fails("tox"), works("sed …"), works("uv run tox")],
    "a flaky retry": [fails("go test ./..."), works("go test ./...")],
    "a retry that prints more": [fails("rspec"), works("DEBUG=1 rspec -v")],
    "a typo": [fails("npm run biuld"), works("npm run build")],
    "grep finding nothing": [fails("grep -r Cart src"), works("grep -ri Cart src")],
    "fewer tests": [fails("jest"), works("jest cart.test.js")],
    "fewer tests by an option": [fails("ctest"), works("ctest -E slow")],
    "another job": [fails("mypy src"), works("ruff check src")],
    "another script": [fails("make docs"), works("make lint")],
    "a fixer": [fails("eslint ."), works("eslint . --fix")],
    "a check and its fixer": [fails("black --check ."), works("black .")],
    "a hidden exit code": [fails("tsc"), works("tsc 2>&1 | tail -20")],
    "an install": [fails("nox"), works("uv add nox"), works("uv run nox")],
    "the wrong folder": [fails("mix test"), works("cd /src/shop && mix test")],
    "a branch's state": [fails("git push"), works("git push --set-upstream origin cart")],
    "asking for help": [fails("helm lint"), works("helm lint --help")],
    "requests": ["run the tests", "please run the tests again", "no, run the tests", "commit it"],
    "passing limits": ["don't commit yet", "Don't push for now", "never mind", "no, don't do that"],
    "bugs": ["it never returns", "always fails on CI", "again, the build is broken"],
    "questions": ["should we use tabs instead of spaces?", "don't we have a helper?"],
    "choices": ["no, the left one, not the right one", "no, use the other one"],
    "a template": ["Fix the next ticket. Do not modify the public API."],
    "pasted text": ["see this\n```\nNo, never call flush twice.\n```", "> No, don't use eval"],
    "a marked paste": ["<pasted_content>\nNo, never use eval.\n</pasted_content>"],
    "others' words": ["Bob wrote this:\nNo, use tabs.", 'It says "Hm. No, use tabs. Bye"'],
    "the host's notice": ["Stop hook feedback:\nNo, never skip the linter."],
}


def noisy(random):
    return [step for steps in random.sample(list(NOISE.values()), 6) for step in [*steps, EDIT]]


@pytest.mark.parametrize("name", NOISE)
def test_what_only_looks_like_a_lesson_is_none_however_often_it_happens(name):
    assert texts(*[NOISE[name]] * 5) == []


def test_planted_lessons_are_found_among_noise_and_nothing_else_is():
    random = Random(1)
    stories = [noisy(random) for _ in range(60)]
    assert texts(*stories) == []

    for number, correction in zip((3, 20, 41), PNPM, strict=True):
        stories[number].append(correction)
    stories[7] += [fails("python manage.py check"), READ, works("python3 manage.py check")]
    stories[30] += [fails("python seed.py"), works("which python3"), works("python3 seed.py")]
    sessions = [session(number, *steps) for number, steps in enumerate(stories)]
    correction, command = find_lessons(sessions)

    assert (correction.text, correction.repo) == ("Use pnpm, not npm.", REPO)
    assert [one.quote for one in correction.evidence] == PNPM[::-1]
    assert command.text == "`python` fails in this repository; use `python3`."
    assert [one.session for one in command.evidence] == ["s30", "s7"]
    assert find_lessons(reversed(sessions)) == [correction, command]


@pytest.mark.parametrize(
    "prompts",
    [
        ["stop adding comments", "No more comments please", "don't write comments in the code"],
        ["no emojis in commit titles", "Stop putting emoji in commits!", "avoid emoji in commits"],
        ["Don't mock the database", "I told you not to mock the database in tests"],
        ["you forgot to run the linter", "always run the linter", "Don't forget to run the linter"],
        ["No. Use tabs.", "use tabs instead of spaces", "nope, tabs not spaces"],
        ["no, use pathlib"] * 3,
    ],
)  # fmt: skip
def test_a_correction_is_recognised_in_differing_words(prompts):
    assert len(texts(*([prompt] for prompt in prompts))) == 1


@pytest.mark.parametrize(
    "prompts",
    [
        PNPM[:2],
        ["use tabs, not spaces", "use spaces, not tabs", "no, use tabs instead of spaces"],
        [f"don't {verb} the login button" for verb in ("move", "hide", "disable")],
        ["don't commit", "don't commit the lockfile", "never commit to main"],
        ["don't delete the tests", "don't run the tests", "stop skipping tests"],
    ],
)  # fmt: skip
def test_corrections_that_are_few_opposed_or_only_on_one_subject_are_no_lesson(prompts):
    assert texts(*([prompt] for prompt in prompts)) == []


def test_repeating_oneself_within_one_session_is_no_lesson():
    assert texts(PNPM) == []


def test_a_correction_made_in_several_repositories_holds_everywhere():
    (lesson,) = find_lessons(session(n, text, repo=f"r{n}") for n, text in enumerate(PNPM))

    assert lesson.repo is None


@pytest.mark.parametrize(
    ("failing", "working"),
    [
        ("npm test", "pnpm test"),
        ("npm run build", "NODE_OPTIONS=--max-old-space-size=4096 npm run build"),
        ("npm install", "npm install --legacy-peer-deps"),
        ("npm test", "cd web && npm test"),
        ("docker-compose up", "docker compose up"),
        ("mvn verify", "./mvnw verify"),
        ("cargo build", "cargo build --features sqlite"),
        ("pytest", "make test"),
        ("pytest", ".venv/bin/pytest"),
        ("rake db:migrate", "docker compose exec web rake db:migrate"),
    ],
)
def test_a_command_that_keeps_needing_the_same_change_is_a_lesson(failing, working):
    story = [fails(failing), works(working)]

    assert texts(story) == []
    assert texts(story, story) == [f"`{failing}` fails in this repository; use `{working}`."]
    assert texts(story, story, [works(failing)]) == []


def test_needing_the_projects_environment_is_plain_at_once_unless_it_ever_did_without():
    story = [fails("pytest -x"), works("uv run pytest -x")]

    assert texts(story) == ["`pytest` fails in this repository; use `uv run pytest`."]
    assert texts([works("pytest tests/test_cart.py")], story) == []


def test_a_host_that_does_not_tell_of_success_teaches_nothing():
    assert texts(*[[fails("npm test"), ("Bash", "pnpm test", None)]] * 3) == []


def correct(memory, prompts, first=0):
    for number, prompt in enumerate(prompts, first):
        agent = Agent(memory.home, f"s{number}")
        agent.says("Installed.")
        agent.hears(prompt)


@pytest.mark.parametrize("decision", ["wait", "dismiss", "approve", "forget"])
def test_a_lesson_does_not_come_back_even_in_new_words(memory, decision):
    correct(memory, PNPM)
    (draft,) = evaluate(memory)
    assert memory.list() == []

    if decision == "dismiss":
        memory.drafts.dismiss(draft.id)
    elif decision != "wait":
        entry = memory.drafts.approve(draft.id).entry
    if decision == "forget":
        memory.forget(entry.id)
        assert files_holding(memory.home, "pnpm, not npm") == []
    correct(memory, ["again: use pnpm instead of npm"], first=3)

    assert evaluate(memory) == []


def test_forgetting_a_session_takes_the_draft_that_quotes_it(memory):
    correct(memory, PNPM)
    assert evaluate(memory)

    memory.sessions.forget("s2")

    assert memory.drafts.pending() == []
    assert files_holding(memory.home, PNPM[2]) == []


def test_stored_prompts_are_left_alone_while_turns_are_off(memory):
    correct(memory, PNPM)
    memory.sessions.update()

    replica_of(memory).settings.set("turns", "off")

    assert evaluate(memory) == []


@pytest.mark.parametrize(
    ("kind", "opening"), [("rule", ""), ("objection", "No, "), ("reminder", "I told you, ")]
)
def test_each_cue_finds_its_example_and_a_weak_one_only_after_its_opening(kind, opening):
    for cue in CUES[kind]:
        assert cue.pattern.match(cue.example)
        assert len(list(directives_in(opening + cue.example))) == 1
        assert bool(list(directives_in(cue.example))) == (kind == "rule")
