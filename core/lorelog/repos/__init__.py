"""Repositories: one memory and one set of marks for each, whatever it is or was called.

An entry records the name that its clone had when it was written. Two things make several names one
repository. A host's other spellings of an address are known by rule (`names`). Everything else, a
rename above all, is an alias in the log (`aliases`), which `clones` writes when it sees that a
clone's name has changed. The table of entries holds each repository's current name, so that search
and the memory block need know nothing of this.

`repos.Repos` is the front, and `sharing` decides what may reach the team. Hooks import `names`,
`ssh_config`, `table`, `marks`, `former` and `for_hooks`, which therefore import little.
"""
