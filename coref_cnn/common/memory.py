"""Giving memory back to the system."""

import ctypes
import sys


def release_freed_memory() -> None:
    """glibc keeps what large arrays have freed, and Python's small objects cannot use it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
