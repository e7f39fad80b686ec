from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest

from lorelog.errors import ArchiveError
from lorelog_replication.storages import MissingError, open_storage
from lorelog_replication.storages.s3 import S3Storage
from tests.replication.storages.loopback import Answer, cut, lost
from tests.replication.storages.seaweed import SECRET, Relay
from tests.storages import HASTY


@pytest.fixture
def relay(seaweed, bucket, monkeypatch):
    with Relay(seaweed) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.url)
        yield relay


@pytest.fixture
def storage(bucket, relay):
    return S3Storage(bucket, HASTY)


@pytest.fixture
def versioned(seaweed, bucket, relay):
    """A storage in a bucket with versioning, and a way to count the versions that it holds."""
    owner, prefix = seaweed.owner, bucket.rpartition("/")[2]
    with suppress(owner.exceptions.BucketAlreadyOwnedByYou, owner.exceptions.BucketAlreadyExists):
        owner.create_bucket(Bucket="versioned")
    owner.put_bucket_versioning(Bucket="versioned", VersioningConfiguration={"Status": "Enabled"})

    def versions():
        return len(owner.list_object_versions(Bucket="versioned", Prefix=f"{prefix}/")["Versions"])

    return S3Storage(f"s3://versioned/{prefix}", HASTY), versions


def error(status, code):
    body = f"<Error><Code>{code}</Code><Message>{SECRET}</Message></Error>"
    return Answer(status, body.encode())


def test_more_than_a_page_of_objects_is_listed_though_a_page_fails(bucket, storage, relay):
    names = [f"blobs/{number}" for number in range(1_050)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda name: storage.put(name, b"x"), names))
    relay.fail("continuation-token", error(503, "SlowDown"))

    assert storage.list("blobs") == dict.fromkeys(names, 1)
    assert relay.count("list-type") == 3
    assert storage.list("heads") == {}
    assert relay.count("list-type") == 4


def test_archives_in_one_bucket_stay_apart(bucket):
    nested = open_storage(f"{bucket}/blobs/Größe + 1")
    nested.put("blobs/a", b"nested")

    assert nested.list("blobs") == {"blobs/a": 6}
    assert open_storage(bucket).list("blobs") == {}


def test_a_put_is_one_plain_request_with_a_checksum_that_every_service_takes(storage, relay):
    storage.put("blobs/a", b"data")

    [request] = relay.requests
    assert request.body == b"data"
    assert "Content-MD5" in request.headers
    assert not [name for name in request.headers if "checksum" in name.lower()]


def test_a_lost_answer_and_a_cut_download_are_tried_again(storage, relay):
    relay.fail("PUT", lost)
    relay.fail("GET", cut, times=2)

    storage.put("blobs/a", b"whole")

    assert storage.get("blobs/a") == b"whole"


def test_a_deletion_removes_every_version(versioned):
    storage, versions = versioned
    for name in ["blobs/a", "blobs/a", "blobs/ab"]:
        storage.put(name, b"same")
    assert versions() == 3

    storage.delete("blobs/a")

    assert versions() == 1
    assert storage.list("blobs") == {"blobs/ab": 4}
    assert storage.traits.may_remain is None


@pytest.mark.parametrize("forbidden", ["?versions", "?versionId"])
def test_versions_that_may_not_be_deleted_are_said_to_remain(versioned, relay, forbidden):
    storage, versions = versioned
    storage.put("blobs/a", b"data")
    relay.fail(forbidden, error(403, "AccessDenied"))

    storage.delete("blobs/a")

    assert storage.list("blobs") == {}
    assert versions() == 1
    assert "keeps old versions" in storage.traits.may_remain


@pytest.mark.parametrize(
    ("header", "clause"),
    [({"X-GUploader-UploadID": "a"}, "7 days"), ({"Server": "Tigris OS"}, "soft delete")],
)
def test_a_host_with_soft_delete_is_said_to_keep_what_was_deleted(storage, relay, header, clause):
    storage.put("blobs/a", b"data")
    relay.fail("DELETE", lambda answer: replace(answer, headers=answer.headers | header))

    storage.delete("blobs/a")

    assert storage.list("blobs") == {}
    assert clause in storage.traits.may_remain


def test_a_service_without_versions_deletes_for_good(storage, relay):
    storage.put("blobs/a", b"data")
    relay.fail("?versions", error(501, "NotImplemented"))

    storage.delete("blobs/a")

    assert storage.list("blobs") == {}
    assert storage.traits.may_remain is None


@pytest.mark.parametrize(
    ("variable", "value", "complaint"),
    [
        ("AWS_SECRET_ACCESS_KEY", SECRET + "x", "does not accept the credentials"),
        ("AWS_ACCESS_KEY_ID", "nobody", "does not accept the credentials"),
        ("AWS_SECRET_ACCESS_KEY", "", "no AWS credentials"),
        ("AWS_PROFILE", "unknown", "check the profile"),
    ],
)
def test_bad_credentials_are_explained(bucket, monkeypatch, variable, value, complaint):
    monkeypatch.setenv(variable, value)

    with pytest.raises(ArchiveError, match=complaint) as failure:
        S3Storage(bucket, HASTY).list("heads")

    assert SECRET not in str(failure.value)


def test_a_missing_bucket_is_not_taken_for_an_empty_one(bucket):
    absent = S3Storage("s3://absent", HASTY)

    for use in [absent.get, absent.delete, lambda _: absent.list("blobs")]:
        with pytest.raises(ArchiveError, match="bucket absent does not exist") as failure:
            use("blobs/a")
        assert not isinstance(failure.value, MissingError)


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        (error(507, "XMinioStorageFull"), "is full"),
        (error(403, "AccessDenied"), "may put, get, list and delete"),
        (error(500, "InternalError"), "answered 500; try again later"),
        (Answer(body=b"<html>Sign in to this network</html>"), "did not answer as S3"),
        (cut, "connection to bucket .* failed"),
    ],
)
def test_a_failure_that_lasts_is_one_line_of_our_own(storage, relay, fault, complaint):
    relay.fail("GET", fault, times=10)

    with pytest.raises(ArchiveError, match=complaint) as failure:
        storage.list("heads")

    assert SECRET not in str(failure.value)


def test_a_server_that_never_finishes_is_given_up_on(bucket, relay):
    relay.fail("GET", Answer(trickles=True))

    with pytest.raises(ArchiveError, match="too slow"):
        S3Storage(bucket, replace(HASTY, call_seconds=0.5)).list("heads")


def test_objects_have_urls_where_the_bucket_has_a_public_address(monkeypatch):
    assert open_storage("s3://bucket").whereabouts("blobs/a").url is None
    monkeypatch.setenv("S3_PUBLIC_BASE_URL", "https://files.example/")

    whereabouts = open_storage("s3://bucket/our team").whereabouts("blobs/a")

    assert whereabouts.url == "https://files.example/our%20team/blobs/a"
