"""Having the service run a command, since it has the code, the index and the model loaded.

    sending  in the command's process; it imports next to nothing
    running  in the service

The service runs the very same command, and declines whenever the result could differ. The command
then runs by itself, as it does with no service.
"""
