"""Scores recall beside simpler rankers. Run it as `python -m bench.recall PATH`."""
