"""Who belongs: people, their devices, admins and removals, and what that means for each scope.

The rules
1. A person is a recovery key. A device is theirs by a chain of signed grants from that key.
2. Any member may admit a person. A person may remove their own devices, and an admin may remove
   those who joined later.
3. A removal names the last operations of the removed device that it had seen: its cutoff. What lies
   beyond is stored but quarantined, whatever date it claims, until a review decides on it.

How it works
Each change is an event in the roster's own scope, and names the events that its author had seen.
Those links order the events without a clock. The roster is a CRDT: every device replays all the
events that it holds, from the start, and so gets the same roster from the same set. The only real
conflict is between two removals that void each other, and the senior remover wins it.

Read in this order:

    credentials  signed proof that a device is a person's, independent of any network
    events       what a roster operation can say
    resolution   all events held -> one `Roster`, by one or more passes of `replay`
    access       rosters -> who may see and write a scope, and where it is cut off
    authority    the access state as the log sees it: which operations are authorized
    membership   the events that this device signs about others
    admission    founding a network, applying to one, admitting and entering
"""
