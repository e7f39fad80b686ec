"""`Memory`, the library's front, and the one place where its parts are put together."""
