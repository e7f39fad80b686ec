"""The speed of recall, and of becoming searchable, beside Chroma and mem0 with the same model."""
