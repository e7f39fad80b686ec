"""`Memory`, the library's front, and the one place where its parts are put together.

one_home        every public call; read this first
memory          `Memory`, which has those calls, and gives a caller the memory of its team
parts           opens a home, and connects the parts with listeners and callbacks
teams           the teams that this computer is in; `other_homes` opens all but the first
several_teams   the memory that `as_caller` gives if there are several: it merges reads, and
                `routing` picks the home for a write or an id, which `routed_writes` acts on
internals       those parts, for the packages that are not front ends

`network`, `status`, `verification` and `excerpts` hold the larger calls. Sessions and drafts share
`local.db`, so it is opened, erased from and mended here, in the three `local_` modules.
"""
