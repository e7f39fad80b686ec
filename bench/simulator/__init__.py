"""A seeded simulation of a team's network, over the real protocol, log, roster and store.

A seed gives the same run, byte for byte, in any process. It goes through these stages:

1. A team of three to five computers forms through invites.
2. Random steps follow, with one lull in which partitions heal. Each seed favours some kinds of
   step, and shrinks some limits so that a few dozen operations cross every boundary.
3. Faults stop, computers restart, and the network has about 17 simulated minutes to converge.
4. Computers that archive flush until the storage stays as it is, and damaged homes are repaired.
5. Every connection is made anew, and each home is searched, verified and rebuilt.
6. Computers that are out of the team leave it, and their homes are searched again.

A seed fails if a checker fires or an unexpected exception escapes the product. For each checker,
a test in tests/bench/test_simulator.py takes something out of the product and sees it fire.

It does not simulate TLS, sockets, trio or threads; several processes on one home; a power cut that
loses unsynced pages; a full disk; vectors; snapshots or joining through the archive; or peers that
break the protocol on purpose.

world                    the clock, the dice and the queue of events
computer, disk           one home and the service on it; what a kill or a flipped bit leaves behind
network, links           addresses, connections and partitions, in place of TCP and TLS
storage, objects         a synced folder for the archive; what a key gets out of its objects
seeding                  the archive's keys and nonces, from the seed
work, members, faults    what people do, and what goes wrong
retirements, races       retiring and replacing; several commands at once
archiving                when computers flush and poll
history                  what was tried and what was acknowledged
checkers                 one module for each promise
scenario                 one seed, from the first home to the last check
"""
