"""One module for each promise. A checker raises `ViolationError` under its module's name."""
