"""Giving memory back to the system."""

import ctypes
import sys

_FEWEST_ROWS = 2**17  # shorter arrays leave little behind


def release_freed_memory(rows: int) -> None:
    """After work on arrays of this length. glibc keeps what they have freed, and Python's objects cannot use it."""
    if rows >= _FEWEST_ROWS and sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
