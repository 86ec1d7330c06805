"""What facemend tells its user."""


class FacemendError(ValueError):
    """Something the user can put right. The message is one line that names the cause."""


class TooLargeError(FacemendError):
    """An input is past a stated limit."""


class FacemendWarning(UserWarning):
    """A result was made, but not wholly in the way that the user may expect."""
