"""What agents did on this computer. None of it is in the log, and it leaves only by consent.

A hook must be quick and must never wait, so it only drops a file in the spool:

    hook --> capture --> spool --> absorbed into local.db by whoever next looks

Read `capture`, then `recorder`, which absorbs, then `sessions`, which callers use. Of a prompt,
`prompt_scan` keeps what the user typed, and that stays in `waiting` until extraction takes it.
What a hook imports must load quickly, so it avoids every third-party library.
"""
