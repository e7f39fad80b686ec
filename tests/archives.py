"""Archives for tests to tell their stories with."""

from collections import Counter

from lorelog import ArchiveError, limits
from lorelog.memory.internals import replica_of, store_of
from lorelog_replication import Archive, restore
from lorelog_replication.archive import blob, sealing
from lorelog_replication.archive.object_layout import blobs_of
from lorelog_replication.archive.offline_invites import InviteRedeemer
from lorelog_replication.protocol import handshake
from lorelog_replication.protocol.invites import Code
from lorelog_replication.storages.folder import FolderStorage


class Watched(FolderStorage):
    """A real folder that counts its requests, and runs `before(verb, name)` ahead of each."""

    def __init__(self, root):
        super().__init__(root)
        self.create()
        self.requests = Counter()
        self.before = lambda verb, name: None

    def put(self, name, data):
        self._ask("put", name)
        super().put(name, data)

    def get(self, name):
        self._ask("get", name)
        return super().get(name)

    def delete(self, name):
        self._ask("delete", name)
        super().delete(name)

    def list(self, folder):
        self._ask("list", folder)
        return super().list(folder)

    def fail_after(self, count):
        left = iter(range(count))

        def fail(verb, name):
            if next(left, None) is None:
                raise ArchiveError("the storage is down")

        self.before = fail

    def mend(self):
        self.before = lambda verb, name: None

    def _ask(self, verb, name):
        self.requests[verb] += 1
        self.before(verb, name)


class Archives:
    """Homes that meet only through one storage."""

    def __init__(self, homes, storage):
        self.homes, self.storage = homes, storage
        self._open = {}

    def of(self, memory, *, include_me=None):
        if memory not in self._open:
            self._open[memory] = Archive.open(memory, self.storage)
        if include_me is not None:
            self._open[memory].include_me = include_me
        return self._open[memory]

    def team(self, *names, **options):
        """As `Homes.team`, but each joins through the storage."""
        memories = {}
        for name in names:
            memory = self.homes.open(name, **options)
            if memories:
                own = next((m for n, m in memories.items() if n[0] == name[0]), None)
                self.join(memory, own or memories[names[0]], device=own is not None)
            memories[name] = memory
        self.flush(*memories.values(), *memories.values())
        return list(memories.values())

    def join(self, joiner, inviter, *, device=False, code=None):
        code = Code.parse(code or self.of(inviter).invite(device=device))
        caller = InviteRedeemer(replica_of(joiner), self.of(joiner).layout, code)
        offer = caller.offer()
        application = handshake.apply(replica_of(joiner), offer, None, lambda name: True)
        request = handshake.redemption(replica_of(joiner), code.secret, offer, application)
        assert caller.ask(request) is None
        self.of(inviter).pull()
        handshake.enter(replica_of(joiner), offer, application, caller.ask(request))
        caller.clear_away()
        self.of(joiner).pull()

    def flush(self, *memories):
        for memory in memories:
            assert self.of(memory).flush().problems == []

    def wait_out_grace(self, *memories):
        """A grace period goes by, in which these homes flush now and then."""
        for _ in range(9):
            for memory in memories:
                move_clock(memory, limits.ARCHIVE_GRACE_SECONDS / 8)
                self.of(memory).flush()

    def objects(self):
        root = self.storage.root
        return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}

    def restored(self, name, key, **options):
        memory = self.homes.open(name, embedder=options.pop("embedder", "keyword"))
        self.last = restore(memory, key, self.storage, **options)
        return memory

    def blobs(self, memory, scope="team"):
        return sorted(self.storage.list(blobs_of(scope_id(memory, scope)).rstrip("/")))

    def bodies(self, memory, scope="team", *, of=None):
        """All that this home's keys open of a scope's blobs, joined. `of` is whose scope."""
        state, found = self.of(memory).state, []
        with state.db.read():
            secrets = {sealing.key_id(s): s for s in state.db.column("SELECT secret FROM keys")}
        for name in self.blobs(of or memory, scope):
            try:
                runs = blob.unpack(self.storage.get(name), secrets, scope_id(of or memory, scope))
            except sealing.LockedError:
                continue
            found += (body for run in runs for body in run.columns.bodies)
        return b"".join(found)

    def close(self):
        for archive in self._open.values():
            archive.close()
        self._open.clear()


def move_clock(memory, seconds):
    clock = replica_of(memory).clock
    replica_of(memory).clock = store_of(memory).clock = lambda: clock() + int(seconds * 10**6)


def scope_id(memory, scope):
    return replica_of(memory).read_access().scopes[scope]


def digests(memory):
    return memory.status().digests
