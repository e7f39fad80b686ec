"""What agents did on this computer. None of it is in the log, and it leaves only by consent.

A hook must be quick and must never wait, so it only drops a file in the spool:

    hook --> capture --> spool --> absorbed into local.db by whoever next looks

`capture` and `spool` import only the standard library and the secret rules.
"""
