"""Requests to one bucket through boto3, which finds credentials, region and endpoint itself.

No message repeats what boto3 or the server said, since both can quote credentials.
"""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lorelog.errors import ArchiveError
from lorelog_replication.storages.retry import RetryPolicy, StorageCall, TransientError
from lorelog_replication.storages.storage import MissingError

try:
    import boto3
    from botocore import exceptions
    from botocore.config import Config
    from botocore.parsers import ResponseParserError
    from urllib3.exceptions import HTTPError
except ImportError as error:
    raise ArchiveError("S3 needs boto3; install Lorelog again as lorelog[s3]") from error

_CHECK_KEYS = "check AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
_ADVICE = {
    "NoSuchBucket": "does not exist; create it, or check its name and AWS_ENDPOINT_URL",
    "RequestTimeTooSkewed": "disagrees with this computer's clock; set the clock right",
    **dict.fromkeys(
        ["InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "Unauthorized"],
        f"does not accept the credentials; {_CHECK_KEYS}",
    ),
    **dict.fromkeys(
        ["ExpiredToken", "TokenRefreshRequired"], "says that the credentials expired; sign in again"
    ),
    **dict.fromkeys(
        ["PermanentRedirect", "AuthorizationHeaderMalformed", "InvalidRegionName"],
        "is in another region; set AWS_DEFAULT_REGION",
    ),
    **dict.fromkeys(
        ["QuotaExceeded", "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "507"],
        "is full; free some space or raise its quota",
    ),
}
_TRANSIENT_CODES = ("RequestTimeout", "BadDigest", "IncompleteBody", "OperationAborted")
# Hosts that keep deleted objects where the S3 protocol cannot see them. Each is known by its
# address, the name of a header, or its Server header, so also behind a proxy or another domain.
_SOFT_DELETES = {
    r"\.googleapis\.com\b|x-guploader-|x-goog-": (
        "Google Cloud Storage keeps deleted objects for the bucket's soft delete period, "
        "which is 7 days by default"
    ),
    r"\.tigris\.dev\b|\bt3\.storage\.dev\b|Tigris OS": (
        "Tigris keeps deleted objects for a while if the bucket has soft delete on"
    ),
}


class RefusedError(ArchiveError):
    """The server knows the bucket and us, and does not allow or offer this request."""


class Bucket:
    def __init__(self, name: str, retry_policy: RetryPolicy) -> None:
        self.name = name
        self._config = Config(
            connect_timeout=retry_policy.silence_seconds,
            read_timeout=retry_policy.silence_seconds,
            retries={"total_max_attempts": 1},  # Its own retries know nothing of the deadline.
            # By default it sends trailing checksums, which many services other than AWS reject.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        self.soft_delete: str | None = None  # as a clause for people, once the host has answered
        self._client: Any = None
        self._lock = threading.Lock()

    def ask(self, call: StorageCall, action: str, **arguments: object) -> dict[str, Any]:
        def request() -> Any:
            with self.explained() as client:
                answer = getattr(client, action)(Bucket=self.name, **arguments)
            self._recognise(client.meta.endpoint_url, answer["ResponseMetadata"]["HTTPHeaders"])
            return answer

        return dict(call.retried(request))

    @contextmanager
    def explained(self) -> Iterator[Any]:
        """Yield boto3's client, and turn its failures into errors that name the next step."""
        try:
            yield self._connect()
        except exceptions.ClientError as error:
            raise self._answered(error.response) from None
        except exceptions.NoCredentialsError, exceptions.PartialCredentialsError:
            raise ArchiveError(f"there are no AWS credentials; {_CHECK_KEYS}") from None
        except (
            exceptions.ConnectionError,
            exceptions.HTTPClientError,
            exceptions.IncompleteReadError,
            HTTPError,
        ) as error:
            raise TransientError(
                f"the connection to bucket {self.name} failed ({type(error).__name__}); "
                "check the network and AWS_ENDPOINT_URL"
            ) from None
        except ResponseParserError:
            raise self.not_s3() from None
        except (exceptions.BotoCoreError, ValueError, OSError) as error:
            raise ArchiveError(
                f"the AWS settings do not work for bucket {self.name} ({type(error).__name__}); "
                "check the profile, its sign-in and AWS_ENDPOINT_URL"
            ) from None

    def _recognise(self, endpoint: str, headers: dict[str, str]) -> None:
        signs = " ".join([endpoint, headers.get("server", ""), *headers])
        for pattern, clause in _SOFT_DELETES.items():
            if re.search(pattern, signs):
                self.soft_delete = clause

    def _connect(self) -> Any:
        with self._lock:
            client = self._client
            if client is None:
                session = boto3.Session()
                # A client keeps the lack of credentials for good, though they may be added later.
                if session.get_credentials() is None:
                    raise exceptions.NoCredentialsError
                client = self._client = session.client("s3", config=self._config)
            return client

    def _answered(self, response: dict[str, Any]) -> ArchiveError:
        code = response.get("Error", {}).get("Code")
        metadata = response["ResponseMetadata"]
        status = metadata["HTTPStatusCode"]
        bucket = f"bucket {self.name}"
        if code in ("NoSuchKey", "NoSuchVersion"):
            return MissingError(f"{bucket} has no such object")
        if advice := _ADVICE.get(code) or _ADVICE.get(str(status)):
            self._client = None  # The next call reads the settings again.
            return ArchiveError(f"{bucket} {advice}")
        if status == 429 or (status >= 500 and status != 501) or code in _TRANSIENT_CODES:
            retry_after = metadata["HTTPHeaders"].get("retry-after", "")
            return TransientError(f"{bucket} answered {status}; try again later", retry_after)
        return RefusedError(
            f"{bucket} refused the request ({status}); check AWS_ENDPOINT_URL, "
            "and that the credentials may put, get, list and delete its objects"
        )

    def not_s3(self) -> ArchiveError:
        return ArchiveError(f"bucket {self.name} did not answer as S3 does; check AWS_ENDPOINT_URL")
