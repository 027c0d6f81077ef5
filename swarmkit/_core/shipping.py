"""Getting a user's function to another process, and its exceptions back."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import cloudpickle


class Shipped:
    """A function that any pickler can send, even a lambda, and that returns what it raises."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function
        self._packed = b""

    def __call__(self, argument: Any, _unique: object = None) -> Any:
        """The function's result, or a `Raised`. `_unique` keeps Dask from merging equal calls."""
        try:
            return self._function(argument)
        except BaseException as error:
            return Raised(error)

    def pack(self) -> bytes:
        """The function as bytes, which are made once."""
        try:
            self._packed = self._packed or cloudpickle.dumps(self._function)
        except Exception as error:
            raise TypeError(f"the function cannot be sent to a worker process: {error}") from error
        return self._packed

    @staticmethod
    @lru_cache(maxsize=1)
    def unpack(packed: bytes) -> "Shipped":
        """The reverse of `pack`. A worker keeps the last function, with whatever it compiled."""
        return Shipped(cloudpickle.loads(packed))

    def __reduce__(self) -> tuple[Any, ...]:
        return Shipped.unpack, (self.pack(),)


class Raised:
    """An exception as a result, so that it is never mistaken for a fault of the executor."""

    def __init__(self, error: BaseException) -> None:
        self._error = error

    def error(self) -> BaseException:
        """The exception, of the user's own class wherever that can be pickled."""
        return self._error

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, (_pack_error(self._error), "".join(traceback.format_exception(self._error)))


def _pack_error(error: BaseException) -> bytes:
    # Pickle calls the class with `error.args`, which many users' own __init__ do not take.
    for candidate in error, _WithoutInit(error):
        with suppress(Exception):
            packed: bytes = cloudpickle.dumps(candidate)
            if str(cloudpickle.loads(packed)) == str(error):
                return packed
    return bytes(cloudpickle.dumps(RuntimeError(f"{type(error).__name__}: {error}")))


class _WithoutInit:
    def __init__(self, error: BaseException) -> None:
        self._error = error

    def __reduce__(self) -> tuple[Any, ...]:
        return _new_error, (type(self._error), self._error.args), vars(self._error)


def _new_error(kind: type[BaseException], args: tuple[Any, ...]) -> BaseException:
    return kind.__new__(kind, *args)


class WorkerTraceback(Exception):
    """The text of a traceback in another process."""


def _arrive(packed: bytes, trace: str) -> Raised:
    error = cloudpickle.loads(packed)
    error.__cause__ = WorkerTraceback(f"\n{trace}")
    return Raised(error)
