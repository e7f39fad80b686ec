import gzip
from dataclasses import replace

import pytest

from lorelog import limits
from lorelog.errors import ArchiveError
from lorelog_replication.storages import MissingError, open_storage
from lorelog_replication.storages.cid import cid_of
from lorelog_replication.storages.lighthouse import FilecoinStorage
from tests.replication.storages.lighthouse_stand_in import Lighthouse
from tests.replication.storages.loopback import Answer, cut, lost
from tests.storages import HASTY


@pytest.fixture
def storage(lighthouse):
    return FilecoinStorage(retry_policy=HASTY)


def stock(lighthouse, numbers):
    for number in numbers:
        lighthouse.add(f"lorelog_filecoin__blobs_{number}", b"x")


def blobs(numbers):
    return {f"blobs/{number}": 1 for number in numbers}


def test_a_poll_that_finds_nothing_new_is_one_request_however_many_pages(lighthouse, storage):
    stock(lighthouse, range(4_500))
    assert storage.list("blobs") == blobs(range(4_500))
    lighthouse.requests.clear()

    assert storage.list("heads") == {}
    assert lighthouse.count() == 1


@pytest.mark.parametrize("newest_first", [True, False])
@pytest.mark.parametrize("total_counts_page", [True, False])
def test_changes_on_any_page_are_seen_however_the_service_lists(
    lighthouse, storage, newest_first, total_counts_page
):
    lighthouse.page_files = 3
    lighthouse.newest_first = newest_first
    lighthouse.total_counts_page = total_counts_page
    kept = []

    for deleted, added in [
        ([], [0, 1, 2]),
        ([], [3, 4, 5, 6, 7]),
        ([1], [8]),
        ([7], [9]),
        ([0], []),
    ]:
        for number in deleted:
            del lighthouse.files[kept.index(number)]
            kept.remove(number)
        stock(lighthouse, added)
        kept += added
        assert storage.list("blobs") == blobs(kept)


def test_archives_and_other_files_in_one_account_stay_apart(lighthouse):
    lighthouse.add(None, b"another program's")
    storages = [open_storage(name) for name in ["filecoin", "filecoin:a", "walrus", "walrus:a"]]
    for size, storage in enumerate(storages):
        storage.put("blobs/a", bytes(size))

    storages[0].delete("blobs/a")

    assert [storage.list("blobs").get("blobs/a") for storage in storages] == [None, 1, 2, 3]


def test_an_upload_whose_answer_is_lost_is_not_paid_for_twice(lighthouse, storage):
    lighthouse.fail("POST", lost)

    storage.put("blobs/a", b"data")

    assert len(lighthouse.files) == 1


def test_a_put_returns_only_once_others_can_find_the_file(lighthouse, storage):
    lighthouse.fail("files_uploaded", Answer(body=b'{"fileList": []}'), times=4)
    storage.put("blobs/a", b"late")
    lighthouse.fail("POST", Answer(body=b'{"Hash": "dropped"}'))

    with pytest.raises(ArchiveError, match="does not list it"):
        storage.put("blobs/b", b"never")


def test_every_file_of_a_name_is_deleted_though_an_answer_is_lost(lighthouse, storage):
    stock(lighthouse, [1, 1, 1])
    lighthouse.fail("DELETE", lost)

    storage.delete("blobs/1")

    assert lighthouse.files == []
    assert "Filecoin" in storage.traits.may_remain


def test_a_file_that_cannot_be_deleted_is_reported(lighthouse, storage):
    stock(lighthouse, [1])
    lighthouse.fail("DELETE", Answer(403))

    with pytest.raises(ArchiveError, match="permanent plan"):
        storage.delete("blobs/1")


@pytest.mark.parametrize("fault", [Answer(429), Answer(503), Answer(404), Answer(body=b"?"), cut])
def test_a_gateway_that_fails_is_tried_again_and_never_means_missing(lighthouse, storage, fault):
    storage.put("blobs/a", b"whole")
    lighthouse.fail("/ipfs/", fault, times=2 * HASTY.attempts - 1)

    with pytest.raises(ArchiveError) as failure:
        storage.get("blobs/a")

    assert not isinstance(failure.value, MissingError)
    assert storage.get("blobs/a") == b"whole"


@pytest.mark.parametrize("when", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_service_that_asks_for_a_long_rest_is_not_asked_again(lighthouse, storage, when):
    lighthouse.fail("GET", Answer(429, headers={"Retry-After": when}))

    with pytest.raises(ArchiveError, match="429; try again later"):
        storage.list("heads")

    assert lighthouse.count() == 1


def test_a_service_that_never_finishes_is_given_up_on(lighthouse):
    lighthouse.fail("GET", Answer(trickles=True))

    with pytest.raises(ArchiveError, match="too slow"):
        FilecoinStorage(retry_policy=replace(HASTY, call_seconds=0.3)).list("heads")


def test_an_answer_that_unpacks_past_the_limit_is_refused(lighthouse, storage, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BLOB_BYTES", limits.MIB)
    packed = gzip.compress(bytes(2 * limits.MIB))
    lighthouse.fail("GET", Answer(body=packed, headers={"Content-Encoding": "gzip"}))

    with pytest.raises(ArchiveError, match="larger than 1 MiB"):
        storage.list("heads")


def test_the_key_reaches_no_gateway_and_follows_no_redirect(lighthouse, storage):
    storage.put("blobs/a", b"data")
    with Lighthouse() as other:
        moved = Answer(307, headers={"Location": f"{other.url}/ipfs/{other.add('a', b'data')}"})
        lighthouse.fail("/ipfs/", moved)
        assert storage.get("blobs/a") == b"data"
        lighthouse.fail("files_uploaded", moved)
        with pytest.raises(ArchiveError, match="307; check LIGHTHOUSE_API_URL"):
            storage.list("heads")

    reads = [
        request for request in lighthouse.requests + other.requests if "/ipfs/" in request.path
    ]
    assert [request.headers["Authorization"] for request in reads] == [None, None]


@pytest.mark.parametrize(
    ("key", "complaint"),
    [
        ("", "set LIGHTHOUSE_API_KEY"),
        ("hidden\nhidden", "set LIGHTHOUSE_API_KEY"),
        ("hidden", "does not accept the API key"),
    ],
)
def test_a_bad_key_is_explained_and_not_repeated(lighthouse, monkeypatch, key, complaint):
    monkeypatch.setenv("LIGHTHOUSE_API_KEY", key)

    with pytest.raises(ArchiveError, match=complaint) as failure:
        open_storage("filecoin").list("heads")

    assert "hidden" not in str(failure.value)


@pytest.mark.parametrize("url", ["http://api.example", "https://a:b@api.example", "api.example"])
def test_an_address_that_would_expose_a_credential_is_refused_at_opening(monkeypatch, url):
    monkeypatch.setenv("LIGHTHOUSE_API_URL", url)

    with pytest.raises(ArchiveError, match="write LIGHTHOUSE_API_URL as https://HOST,"):
        open_storage("filecoin")


@pytest.mark.parametrize(
    ("pattern", "fault", "complaint"),
    [
        ("POST", Answer(402), "full or unpaid"),
        ("POST", Answer(403, b'{"error": "Data limit exceeded"}'), "full or unpaid"),
        ("POST", Answer(body=b"<html>"), "check LIGHTHOUSE_UPLOAD_URL"),
        ("/ipfs/", Answer(402), "set LIGHTHOUSE_GATEWAY_URL to the account's own gateway"),
    ],
)
def test_a_refusal_names_the_next_step(lighthouse, storage, pattern, fault, complaint):
    lighthouse.fail(pattern, fault)

    with pytest.raises(ArchiveError, match=complaint):
        storage.put("blobs/a", b"data")
        storage.get("blobs/a")


def test_walrus_gives_a_gateway_url_and_blob_ids_once_there_are_some(lighthouse):
    walrus, cid = open_storage("walrus"), cid_of(b"data")
    walrus.put("blobs/a", b"data")
    lighthouse.fail("walrus_blobs", Answer(404))

    early, later = walrus.whereabouts("blobs/a"), walrus.whereabouts("blobs/a")

    assert early.url == later.url == f"{lighthouse.url}/walrus/ipfs/{cid}"
    assert (early.blob_ids, later.blob_ids) == ((), tuple(lighthouse.blob_ids[cid]))
