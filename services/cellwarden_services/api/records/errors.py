"""Why the records refuse a request. Each message is one sentence for the caller."""


class NotFoundError(LookupError):
    """It does not exist, or belongs to another project; the caller cannot tell which."""

    def __init__(self, kind: str) -> None:
        super().__init__(f"there is no such {kind}")


class ConflictError(ValueError):
    """The request is sound, but not for the records as they are."""


class ThrottledError(RuntimeError):
    """Too many wrong passwords."""
