"""Who belongs: people, their devices, admins and removals, and what that means for each scope.

Read in this order:

    credentials   signed proof that a device is a person's, independent of any network
    acts          what a roster operation can say
    hosting       the workspace and its members
    resolution    all acts held -> one `Roster`, the same in any order of delivery
    standing      rosters -> who may see and write a scope, and where it is cut
    authority     the standing as the log sees it: which operations count
    membership    the acts that this device signs about others
    passage       founding a network, applying to one, admitting and entering
"""
