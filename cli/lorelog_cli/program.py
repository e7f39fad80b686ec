"""Where `lorelog` starts. Importing the commands takes most of a short run, so it may not."""

import gc
import os
import sys

from lorelog_cli.service.forwarding import sending


def main() -> None:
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
    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
    try:
        from lorelog_cli.commands.main import run

        run()
    except KeyboardInterrupt:  # before click is there to say so
        sys.exit("\nAborted!")
    finally:
        gc.freeze()  # Nor is there any point in looking for it on the way out.
