"""The workspace: an always-on member that a team hosts. Who belongs to it is in the roster.

    a member's computer                        the workspace's home
    uploads  --- signed requests -------->  host ----> accounts: uploads, drafts, own parts
    entries  <-------- sync -------------->  the log <-- room_facts <-- extraction_worker <-- rooms
                                                  \\--> reading, for agents with tokens

What is one person's alone stays outside every scope that syncs. It is kept as a laptop keeps its
own: uploads as captured sessions, and drafts and the own part under that person's namespace. So
the same evaluator reads it, and the same forget erases it.
"""
