"""`swarmkit list`."""


def show() -> None:
    """List the optimizers, objectives and data sets."""
