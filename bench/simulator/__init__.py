"""A seeded simulation of a team's network, over the real protocol, log, roster and store.

world                    the clock, the dice and the queue of events
computer, disk           one home and the service on it; what a kill or a flipped bit leaves behind
network, links           addresses, connections and partitions, in place of TCP and TLS
storage, objects         a synced folder for the archive; what a key gets out of its objects
seeding                  the archive's keys and nonces, from the seed
work, members, faults    what people do, and what goes wrong
archiving                when computers flush and poll
history                  what was tried and what was acknowledged
checkers                 one module for each promise
scenario                 one seed, from the first home to the last check
"""
