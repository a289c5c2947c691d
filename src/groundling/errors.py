"""The one error that means "fix your input"."""


class GroundlingError(Exception):
    """Bad input. The message is one line that names the cause and, where it can, the fix."""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, to quote in a message of one line."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
