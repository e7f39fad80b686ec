"""Results as people read them. Stored text passes through `plain`, and so stays text."""
