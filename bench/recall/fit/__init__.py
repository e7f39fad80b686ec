"""Fits the weights of ranking on labelled data. Run it as `python -m bench.recall.fit PATH`."""
