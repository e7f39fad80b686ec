"""Results as people read them. `text.plain` keeps stored text from controlling a terminal."""
