"""From what a user types to an agent, to suggested memories.

typed              which parts of a prompt the user typed
remember_requests  "Remember this: ..."
prompt_scan        what a hook passes on of a prompt; these three need only the standard library
waiting            where that waits, in local.db
extraction         turns what waits into drafts and entries
authorship         what the host's transcript says of who wrote a prompt
extractor          the protocol, with `builtin` (its words are in `cues`) and `remote`
project            the same for a turn of a team's chat, with facts about the project too
"""
