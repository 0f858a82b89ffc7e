"""The one kind of error that users are meant to read."""


class RelabelError(ValueError):
    """Bad input or a broken set-up. The message names the cause and the remedy, and is shown without a traceback."""
