"""The workspace: an always-on member that a team hosts. Who belongs to it is in the roster.

    a member's computer                        the workspace's home
    sending  --- signed requests -------->  hosted --> accounts: uploads, drafts, own parts
    team and workspace entries <--- sync --->  the log <-- minutes <-- scribe <-- rooms
                                                  \\--> reading, for agents with tokens

What is one person's alone stays outside every scope that syncs. It is kept as a laptop keeps its
own: uploads as captured sessions, and drafts and the own part under that person's namespace. So
the same evaluator reads it, and the same forget erases it.
"""
