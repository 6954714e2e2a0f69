"""The one error that is the user's to fix."""


class InputError(Exception):
    """Bad input. The message is shown as it is, so it names the file or setting and the cause."""
