"""`python -m bench.cluster`."""

from bench.cluster.command import command

if __name__ == "__main__":
    command()
