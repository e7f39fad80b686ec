"""`Memory`, the library's front, and the one place where its parts are put together.

memory          every public call; read this first
parts           opens a home, and connects the parts with listeners and callbacks
internals       those parts, for the packages that are not front ends

`network`, `status`, `verification` and `excerpts` hold the larger calls. Sessions and drafts share
`local.db`, so it is opened, erased from and mended here, in the three `local_` modules.
"""
