"""The command line. It parses, calls the library and presents; no rule lives here."""
