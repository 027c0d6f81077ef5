"""The decorator for short kernels that Python calls in every generation."""

from swarmkit.compiled import Function, _compile


def light_kernel(function: Function) -> Function:
    """Compile without reference counting, which halves the cost of a call. It may not allocate."""
    return _compile(function, _nrt=False)
