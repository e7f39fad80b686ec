"""Who belongs: people, their devices, admins and removals, and what that means for each scope.

Read in this order:

    credentials        signed proof that a device is a person's, independent of any network
    events             what a roster operation can say
    workspace_members  the workspace and its members
    resolution         all events held -> one `Roster`, the same in any order of delivery
    access             rosters -> who may see and write a scope, and where it is cut off
    authority          the access state as the log sees it: which operations count
    membership         the events that this device signs about others
    admission          founding a network, applying to one, admitting and entering
"""
