"""Having the service run a command, since it has the code, the index and the model loaded.

    sending    in the process of a command or an MCP server; it imports next to nothing
    asking     the same for a hook, which wants the facts that bear on an event
    running    in the service
    answering  what a hook is told, by the service or else by its own process

The service runs the very same command, and declines whenever the result could differ. The command
then runs by itself, as it does with no service.
"""
