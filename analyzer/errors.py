"""The one error that users are meant to read."""


class AhaError(Exception):
    """A problem with the input or the set-up. The message names the cause and the way out."""
