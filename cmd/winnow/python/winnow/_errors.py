class Error(Exception):
    """A call got no result. A patch is never the cause."""


class RequestError(Error):
    """The task is malformed or unknown, or lacks a setting."""


class ServerError(Error):
    """The server cannot start, keeps dying, or was closed before it answered."""
