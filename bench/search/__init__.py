"""Recall's speed in a large store, beside Chroma with the same model."""
