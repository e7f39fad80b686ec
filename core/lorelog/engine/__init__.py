"""The replication engine: signed logs, the roster that authorizes them, and their store.

It moves and erases bytes without knowing what they mean. Applications start with `Replica.open`,
which is in `bare`. That and the memory are both built on `replica`, so read it first. Names load
when first used.
"""

TYPE_CHECKING = False  # as `typing` has it, without the cost of importing that
if TYPE_CHECKING:
    from lorelog.engine.bare import Replica as Replica
    from lorelog.engine.network import Member as Member
    from lorelog.engine.network import Network as Network
    from lorelog.engine.operations import Change as Change
    from lorelog.engine.operations import Operation as Operation
    from lorelog.engine.operations import Subscription as Subscription

_MODULES = {
    "Change": "operations",
    "Member": "network",
    "Network": "network",
    "Operation": "operations",
    "Replica": "bare",
    "Subscription": "operations",
}

if not TYPE_CHECKING:  # A type checker that saw this would accept any name, even a mistyped one.
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
