"""Recall: finds entries by their words and by their meaning. `docs/recall.md` tells how."""
