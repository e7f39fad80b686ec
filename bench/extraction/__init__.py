"""How well an extractor finds the labelled facts in a file of turns."""
