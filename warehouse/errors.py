"""The errors that users read. Each message is one line that names the cause and, if there is one, the fix."""


class InputError(ValueError):
    """Wrong usage or input. Nothing was changed."""


class RunError(RuntimeError):
    """The work could not be done. The published warehouse is as it was."""
