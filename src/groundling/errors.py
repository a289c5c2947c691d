"""The errors that mean "fix your input"."""


class GroundlingError(Exception):
    """Bad input. The message is one line that names the cause and, where it can, the fix."""


class UnreadableError(GroundlingError):
    """One photo or clip cannot be read, so work on others can go on."""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, to quote in a message of one line."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
