"""Repositories: one memory and one set of marks for each, whatever it is or was called.

An entry records the name that its clone had when it was written. Two things make several names one
repository. A host's other spellings of an address are known by rule (`base.repo_names`). Anything
else, such as a rename, is an alias in the log (`entries.aliases`), which `clones` writes when it
sees that a clone's name has changed. The table of entries holds each repository's current name.

Read `repos` first, then `never_share` and `team_check`, which decide what may reach the team. Hooks
import `marks`, `former`, `for_hooks` and `branch_changes`, which therefore import little.
"""
