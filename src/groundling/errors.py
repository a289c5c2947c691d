"""The one error that means "fix your input"."""


class GroundlingError(Exception):
    """Bad input. The message is one line that names the cause and, where it can, the fix."""
