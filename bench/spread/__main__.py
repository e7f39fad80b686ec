"""`python -m bench.spread`."""

from bench.spread.command import command

if __name__ == "__main__":
    command()
