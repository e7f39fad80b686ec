"""`lorelog ui` as a process, and its guards as HTTP meets them."""

import html
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from lorelog_cli.web.calls import CALLS
from lorelog_cli.web.server import MAX_REQUEST_BYTES
from tests.cli.web.serving import running_ui
from tests.hooks import Agent
from tests.program import Computer, eventually
from tests.repositories import needs_git, repository


@pytest.fixture(scope="module")
def computer(sealed, tmp_path_factory):
    return Computer(tmp_path_factory.mktemp("guards"), "a1", mdns="off")


@pytest.fixture(scope="module")
def api(ui):
    with ui.client() as client:
        yield client


def test_every_call_needs_the_token(ui, api):
    ticket = ui.link.partition("=")[2]

    for name in [*CALLS, "changes"]:
        for given in ("", f"Bearer {ticket}"):
            assert api.post(name, json={}, headers={"Authorization": given}).status_code == 401


def test_a_link_works_once(ui):
    link = ui.link

    assert ui.take_link(ui.redeem).status_code == 200
    assert ui.redeem(link).status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 421),
        ({"Host": "localhost.rebound.example"}, 421),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
    ],
)
def test_only_a_loopback_name_and_the_pages_own_origin_are_answered(ui, api, headers, status):
    assert api.post("entries", json={}, headers=headers).status_code == status
    assert api.get(ui.origin, headers=headers).status_code == status


def test_no_answer_may_be_cached_framed_or_run_foreign_code(ui, api):
    for answer in (api.get(ui.origin), api.post("entries", json={}), api.post("nothing")):
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert answer.headers["cache-control"] == "no-store"
        assert answer.headers["referrer-policy"] == "no-referrer"


def test_the_longest_text_is_taken_and_a_larger_request_is_not(api):
    assert api.post("remember", json={"text": "\x01" * 256 * 1024}).status_code == 200
    assert api.post("remember", content=b" " * (MAX_REQUEST_BYTES + 1)).status_code == 413


@pytest.mark.parametrize(
    "body",
    [b"", b"[]", b'{"text": 1}', b'{"text": " "}', b'{"text": "\xff"}', rb'{"text": "\ud83d"}'],
)
def test_a_bad_request_is_refused_in_one_line(api, body):
    answer = api.post("remember", content=body)

    assert (answer.status_code, len(answer.text.splitlines())) == (400, 1)


@pytest.mark.parametrize("call", ["edit", "share", "retire", "unretire", "confirm", "forget"])
def test_nothing_is_done_to_an_entry_that_has_changed_since_it_was_seen(api, call):
    entry = api.post("remember", json={"text": f"Seen before the {call}"}).json()["result"]
    seen = {"id": entry["id"], "seen": entry["seen"]}
    newer = api.post("edit", json=seen | {"text": f"Changed before the {call}"}).json()

    assert api.post(call, json=seen).status_code == 409
    assert api.post("entry", json={"id": entry["id"]}).json()["seen"] == newer["result"]["seen"]


def test_consents_overridden_settings_and_stale_values_are_not_changed(api):
    def change(name, seen):
        return api.post("set", json={"name": name, "value": "on", "seen": seen})

    before = api.post("settings", json={}).json()
    consents = ("embed", "extractor", "extract_remotely", "archive", "listen", "engine")

    for setting in (one for one in before if one["name"].startswith(consents)):
        assert "run `lorelog " in change(setting["name"], setting["value"]).text
    assert "LORELOG_MDNS overrides" in change("mdns", "off").text
    assert change("never_share", "example.com/x/y").status_code == 409
    assert api.post("settings", json={}).json() == before


def test_extraction_is_not_switched_on_by_the_page_if_it_would_send_prompts(computer, api):
    computer.run("config", "set", "extractor", "remote:model@http://127.0.0.1:1/v1")

    answer = api.post("set", json={"name": "extract", "value": "review", "seen": "off"})

    assert "run `lorelog extract" in answer.text
    assert computer.run("config", "get", "extract") == "off"


def test_looking_at_a_home_does_not_wake_the_page_again(computer, api):
    Agent(computer.home).hears("Remember this: we use tabs")
    api.post("drafts", json={})
    count = api.post("changes", json={}).json()

    views = "overview labels entries drafts contested tidy activity sessions network settings"
    for view in views.split():
        assert api.post(view, json={}).status_code == 200

    assert api.post("changes", json={"count": count}).json() == count


def test_it_listens_on_loopback_only(computer):
    assert "loopback" in computer.refusal("ui", "--no-open", "--listen", ":0")


def test_the_browser_gets_a_private_file_and_ctrl_c_ends_a_waiting_page_cleanly(api, tmp_path):
    a, browser, noted = Computer(tmp_path, "a1"), tmp_path / "browser", tmp_path / "arguments"
    browser.write_text(f'#!/bin/sh\necho "$@" > {noted}\n')
    browser.chmod(0o700)
    a.variables["BROWSER"] = str(browser)

    with running_ui(a, ()) as ui, ThreadPoolExecutor() as pool:
        argument = eventually(lambda: noted.exists() and noted.read_text().strip())
        file = Path(urlsplit(argument).path)
        assert "ticket" not in argument and html.escape(ui.link) in file.read_text()
        assert file.parent.stat().st_mode & 0o077 == 0

        with ui.client() as own:
            assert own.headers["Authorization"] != api.headers["Authorization"]
            count = own.post("changes", json={}).json()
            pool.submit(own.post, "changes", json={"count": count})
            own.post("overview", json={})
            ui.process.send_signal(signal.SIGINT)
            assert ui.process.wait(60) == 0

    assert not file.exists()


@needs_git
def test_a_path_in_the_repository_field_is_filed_under_its_name(api, tmp_path):
    shop = repository(tmp_path / "shop", origin="git@host.org:acme/shop")

    added = api.post("/remember", json={"text": "Filed by its path", "repo": str(shop)}).json()

    assert added["result"]["repo"] == "host.org/acme/shop"
