"""The page beside a real S3 server, and beside a stand-in for a hosted extractor."""

import threading

from playwright.sync_api import expect

from tests.cli.web.driving import choose, go, hears, item, opened, press
from tests.cli.web.serving import running_ui
from tests.core.extraction.test_remote_extractor import FACT, PROMPT, completion
from tests.core.search.embedders.conftest import stand_in as stand_in
from tests.hooks import Keyboard
from tests.program import Computer
from tests.replication.storages.seaweed import Relay


def forget(page, text):
    choose(item(page, text), "Forget")
    press(page.get_by_role("dialog"), "Forget")


def test_a_forget_says_whether_it_has_reached_the_s3_server(browser, seaweed, bucket, tmp_path):
    a = Computer(tmp_path, "a1", archive_batch=1)

    def is_stored(cid):
        listed = seaweed.owner.list_objects_v2(Bucket="plain", Prefix=bucket.rpartition("/")[2])
        return any(cid in one["Key"] for one in listed["Contents"])

    with Relay(seaweed) as relay:
        a.variables["AWS_ENDPOINT_URL"] = relay.url
        a.say("archive", "add", bucket)
        ids = [a.run("remember", text, "--team")["id"] for text in ("Wombat", "Numbat")]
        wombat, numbat = (a.run("show", id)["cid"] for id in ids)
        assert is_stored(wombat)
        with running_ui(a, may_log=("archiving failed",)) as ui, opened(browser, ui) as page:
            forget(page, "Wombat")
            hears(page, "Forgotten. It is gone from the archive.")
            assert not is_stored(wombat)

            relay.__exit__()  # Its port now refuses connections.
            forget(page, "Numbat")
            hears(page, "Forgotten here. The archive may still have it")
            expect(page.locator(".entry")).to_have_count(0)
            assert is_stored(numbat)


def test_a_remote_extractor_works_fails_and_hangs(browser, memory, stand_in, tmp_path):
    a, keyboard = Computer(tmp_path, "a1"), Keyboard(memory.home, tmp_path)
    a.say("extract", "review", "--extractor", f"remote:small@{stand_in.url}/v1", "--yes")
    asked, released = threading.Event(), threading.Event()

    def hang(path, body):
        asked.set()
        released.wait(120)
        return completion(FACT | {"text": "I prefer trains", "quote": "Trains suit me"})

    with running_ui(a, may_log=("extracting failed",)) as ui, opened(browser, ui) as page:
        go(page, "Drafts")
        stand_in.answer = lambda path, body: completion(FACT)
        keyboard.types(PROMPT)
        expect(item(page, "I prefer zeppelins")).to_contain_text("From this session")

        stand_in.answer = lambda path, body: (401, {}, b"")
        keyboard.types("Trains suit me too")
        expect(page.locator(".status")).to_contain_text("answered 401")

        stand_in.answer = hang
        assert asked.wait(60)
        press(item(page, "I prefer zeppelins"), "Approve for me")
        hears(page, "Remembered for you only")
        expect(page.locator(".status")).to_contain_text("It has yet to answer 1 prompt")
        press(page, "Turn it off")
        expect(page.locator(".status")).to_have_count(0)
    released.set()  # The program has ended without the answer.

    assert (memory.sessions.backlog().prompts, memory.drafts.pending()) == (0, [])
