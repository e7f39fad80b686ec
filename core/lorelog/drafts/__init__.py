"""What waits for a person's consent: suggested memories, and requests to edit or forget.

A draft is in `local.db`. It is never synced and never recalled, and its only way into the log is
`Drafts.approve`, which makes an ordinary write with all of its checks. Read `drafts` first.
"""
