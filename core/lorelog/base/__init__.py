"""What every layer uses, and what knows nothing of logs or entries.

Start with `home` (the folder that a device keeps everything in), `system` (all that is particular
to the operating system) and `encoding`. Hooks import from here, so this file imports nothing.
"""
