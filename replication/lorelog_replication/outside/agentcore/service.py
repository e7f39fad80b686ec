"""Requests to one AgentCore memory through boto3, with deadlines and back-off.

No message repeats what boto3 or the service said, since both can quote a text or credentials.
"""

from collections.abc import Iterator
from typing import Any

from lorelog.errors import ArchiveError
from lorelog_replication.outside.interface import OutsideError, ThrottledError
from lorelog_replication.storages.retry import RetryPolicy, StorageCall, TransientError

try:
    import boto3
    from botocore import exceptions
    from botocore.config import Config
except ImportError as error:
    raise OutsideError(
        "AgentCore needs boto3; install Lorelog again as lorelog[agentcore]"
    ) from error

PAGE_SIZE = 100
_THROTTLED_SECONDS = 1.0  # Its quotas are by the second.
_ADVICE = {
    400: "refused a request as malformed; upgrade Lorelog and boto3",
    402: "has reached a quota; raise it in the AWS account",
    403: "denies access; check the AWS credentials and their permissions",
}


class NoSuchResourceError(OutsideError):
    pass


class AgentCoreService:
    def __init__(
        self, memory_id: str, retry_policy: RetryPolicy, client_options: dict[str, Any]
    ) -> None:
        self.memory_id = memory_id
        self._retry_policy = retry_policy
        config = Config(
            connect_timeout=retry_policy.silence_seconds,
            read_timeout=retry_policy.silence_seconds,
            retries={"total_max_attempts": 1},  # Its own retries know nothing of the deadline.
        )
        try:
            self._client = boto3.Session().client(
                "bedrock-agentcore", config=config, **client_options
            )
        except exceptions.BotoCoreError, ValueError:
            raise OutsideError(
                "cannot set up AgentCore; check AWS_DEFAULT_REGION, AWS_PROFILE and the endpoint"
            ) from None

    def ask(self, action: str, **arguments: object) -> Any:
        """It may be sent twice, so a write needs a `clientToken` from the caller."""
        statuses: list[int] = []

        def request() -> Any:
            statuses.append(0)
            try:
                return getattr(self._client, action)(memoryId=self.memory_id, **arguments)
            except exceptions.ClientError as error:
                statuses[-1] = error.response["ResponseMetadata"]["HTTPStatusCode"]
                raise _refusal(statuses[-1]) from None
            except exceptions.ConnectionError, exceptions.HTTPClientError:
                raise TransientError("cannot reach AgentCore; check the connection") from None
            except exceptions.ParamValidationError:
                raise _refusal(400) from None
            except exceptions.BotoCoreError:
                raise OutsideError(
                    "cannot sign in to AgentCore; check the AWS credentials"
                ) from None

        try:
            return StorageCall("AgentCore", self._retry_policy).run(
                lambda call: call.retried(request)
            )
        except ArchiveError as error:
            if set(statuses) == {429}:
                raise ThrottledError(str(error), _THROTTLED_SECONDS) from None
            raise OutsideError(str(error)) from None

    def pages(self, action: str, field: str, **arguments: object) -> Iterator[Any]:
        """Every item of a listing. A page may be empty and still not be the last."""
        tokens: set[str] = set()
        while True:
            page = self.ask(action, maxResults=PAGE_SIZE, **arguments)
            yield from page.get(field, ())
            if not (token := page.get("nextToken")):
                return
            if token in tokens:
                raise OutsideError("AgentCore's listing goes round in a circle; try again later")
            tokens.add(token)
            arguments["nextToken"] = token


def _refusal(status: int) -> Exception:
    if status == 429:
        return TransientError("AgentCore is throttling requests; try again later")
    if status == 409 or status >= 500:
        return TransientError(f"AgentCore answered {status}; try again later")
    if status == 404:
        return NoSuchResourceError("AgentCore has no such memory; check its id and the region")
    return OutsideError(
        f"AgentCore {_ADVICE.get(status, f'answered {status}; check the endpoint')}"
    )
