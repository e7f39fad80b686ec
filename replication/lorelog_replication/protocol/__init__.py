"""The sync protocol, without I/O. Bytes and the time go in; bytes come out.

Trio drives it in the product, and a seeded simulator in the tests.

    messages, frames     what is said, and how it is put on a wire
    swarm                all of a device's sessions, stepped together
    session, reconciler  the conversation with one member: its greeting and end; its working part
    receiver             checking what arrives, a batch at a time
    inventory            what each side holds, and what the other has been told
    sender, bodies       sending the logs that a peer wants; fetching bodies that came late
    broadcast_tree       which peer each log is taken from
    receipt_store        passing on what each device has signed that it holds
    neighbours           whom to dial, and when
    handshake            what a device that is not known yet may ask
    departure            the new key under which a member of another network applies
"""

import logging

# What went wrong with a peer is in reports and in `status`; the log is for those who ask for it.
logging.getLogger("lorelog").addHandler(logging.NullHandler())
