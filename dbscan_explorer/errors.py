"""The one error that users are meant to see."""


class InputError(ValueError):
    """A file or a setting that cannot be used. The message is plain text and names the cause."""
