"""Runs real coding agents against a stand-in model, to see which facts the model receives."""
