"""Quoting an error that another library raised."""


def first_line(error: BaseException) -> str:
    """The error's own words, cut to fit in a one-line message."""
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__
