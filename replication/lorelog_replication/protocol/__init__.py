"""The sync protocol. It is socket-free: bytes and the time go in, and bytes come out.

It does read and write the replica, so its calls may block. Trio drives it in the product (see
`transport`), and a seeded simulator drives it in the tests.

Rules

1. The transport has proved which device the peer is. A session covers only the scopes that the
   roster lets both devices see, and it ends when that changes.
2. Nothing else is taken on trust. Every link and signature of a run is checked before it is stored.
3. The roster is sent first and unasked, so a peer knows an author before that author's entries.
4. No message is queued. Each is made from the present state when the connection can take it, so a
   slow peer costs no more memory than a quick one.
5. A peer's fault ends its own session and rolls back the batch that held it, and does nothing else.

Theory of operation

Logs only grow, so what a device holds is described by the tips of its logs, and merging two
devices' holdings is a union. Sync is anti-entropy over those tips:

    Hello    a digest of each scope's tips; if all agree and no body is missing, sync is done
    Have     the tips in each scope whose digest differs, and afterwards each tip that moves
    Want     "send this log from after these operations, and go on as it grows"
    Runs     the operations
    Settled  "I need nothing more, having acted on this many of your announcements"

Both sides do the same, and they are in step when each has settled all that the other announced.
While the connection lasts they compare digests now and then, which also shows that both are alive.

A device has a few neighbours, and several may announce the same log. As in Plumtree, it asks one
of them to push the log, and the others go on announcing tips. If they announce what the first does
not bring in time, one of them takes over. So each log spreads along a tree that mends itself.

Read in this order:

    messages, frames     what is said, and how it is put on a wire
    swarm                all of a process's sessions, stepped together
    session              the conversation with one member, from its greeting to its end
    reconciler           the anti-entropy between the greeting and the end
    inventory            what each side holds, and what the other has been told
    sender, receiver     sending the logs that a peer wants; checking what arrives
    bodies               fetching the bodies that were missing from their runs
    vector_requests      asking for and giving vectors, which are no part of being in step
    broadcast_tree       which peer each log is taken from
    neighbours           whom to dial, and when; `known_addresses` says where
    receipt_store        passing on what each device has signed that it holds
    peer_notes           what `status` says of each peer
    invites, handshake   how a device that is not a member yet becomes one
    departure            the new key under which a member of another network applies
"""

import logging

# What went wrong with a peer is in reports and in `status`; the log is for those who ask for it.
logging.getLogger("lorelog").addHandler(logging.NullHandler())
