class Error(Exception):
    """Anything that Skiff refuses or fails to do. The message names the cause and the remedy."""

    __module__ = "skiff"


class Cancelled(Error):
    """The run was ended by `Model.cancel` or `Model.suspend`."""

    __module__ = "skiff"
