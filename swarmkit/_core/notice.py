"""Telling a user at a terminal that the wait is for compiling: once, whichever process compiles."""

import os
import sys
from functools import cache

_QUIET = "SWARMKIT_QUIET"


@cache
def give() -> None:
    """Say it, in the place of any progress bar's line."""
    if sys.stderr and sys.stderr.isatty() and not os.environ.get(_QUIET):
        print(f"\r{'swarmkit: compiling, once':<79}", file=sys.stderr, flush=True)


def environment(worker: int) -> dict[str, str]:
    """The variables that leave it to the first worker, unless this process has said it."""
    return {_QUIET: "1"} if worker or give.cache_info().currsize else {}
