"""What the built-in storages share: names and sizes are checked, and each call has a deadline."""

from abc import ABC, abstractmethod

from lorelog_replication.storages import objects
from lorelog_replication.storages.retry import RetryPolicy, StorageCall
from lorelog_replication.storages.storage import Whereabouts


class BoundedStorage(ABC):
    def __init__(self, name: str, retry_policy: RetryPolicy) -> None:
        self.name = name
        self._retry_policy = retry_policy

    def put(self, name: str, data: bytes) -> None:
        objects.check_name(name)
        objects.check_size(name, len(data))
        call = self._call()
        call.allow_for(len(data))
        call.run(lambda call: self._put(call, name, data))

    def get(self, name: str) -> bytes:
        objects.check_name(name)
        return self._call().run(lambda call: self._get(call, name))

    def delete(self, name: str) -> None:
        objects.check_name(name)
        self._call().run(lambda call: self._delete(call, name))

    def list(self, folder: str) -> dict[str, int]:
        objects.check_folder(folder)
        return self._call().run(lambda call: self._list(call, folder))

    def whereabouts(self, name: str) -> Whereabouts:
        objects.check_name(name)
        return self._call().run(lambda call: self._whereabouts(call, name))

    def _call(self) -> StorageCall:
        return StorageCall(self.name, self._retry_policy)

    @abstractmethod
    def _put(self, call: StorageCall, name: str, data: bytes) -> None: ...

    @abstractmethod
    def _get(self, call: StorageCall, name: str) -> bytes: ...

    @abstractmethod
    def _delete(self, call: StorageCall, name: str) -> None: ...

    @abstractmethod
    def _list(self, call: StorageCall, folder: str) -> dict[str, int]: ...

    def _whereabouts(self, call: StorageCall, name: str) -> Whereabouts:
        return Whereabouts()
