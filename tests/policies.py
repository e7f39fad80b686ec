"""Rules for a device that refuses an entry which its peers accept."""


class Refusing:
    """Secret rules by which one word is a secret."""

    version = 99

    def __init__(self, word):
        self._word = word.encode()

    def refusals(self, run):
        return {i: "word" for i, body in enumerate(run.columns.bodies) if self._word in body}
