"""How large a binary measurement may be."""

from cellwarden.errors import InputError

MAX_ARRAY_BYTES = 2 * 2**30
"""Forty times the scanner's raw measurement."""


def require_small(declared_bytes: int) -> None:
    """Refuse data by the size that their header declares, before any of them is read."""
    if declared_bytes > MAX_ARRAY_BYTES:
        raise InputError(
            f"the file declares {declared_bytes / 2**30:.3g} GB of data, "
            f"past the limit of {MAX_ARRAY_BYTES >> 30} GB"
        )
