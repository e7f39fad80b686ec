"""The entry point. A running service is offered the command, since importing commands is slow."""

import gc
import os
import sys


def main() -> None:
    if sys.platform == "win32":
        sys.exit("lorelog: Windows itself is not supported; install and run Lorelog inside WSL")
    from lorelog_cli.service.forwarding import sending

    if done := sending.send(sys.argv[1:]):
        code, output, remarks = done
        for stream, text in ((sys.stderr, remarks), (sys.stdout, output)):
            try:
                stream.buffer.write(text)
                stream.buffer.flush()
            except OSError as error:
                code = 1
                if stream is sys.stdout and not isinstance(error, BrokenPipeError):
                    sys.stderr.write(f"lorelog: cannot go on: {error.strerror}\n")
        os._exit(code)
    gc.set_threshold(50_000)  # Imports make many objects and no garbage, so collecting wastes time.
    try:
        from lorelog_cli.commands.main import run

        run()
    except KeyboardInterrupt:  # Ctrl-C came before click could handle it.
        sys.exit("\nAborted!")
    finally:
        gc.freeze()  # This skips the garbage collection at exit.
