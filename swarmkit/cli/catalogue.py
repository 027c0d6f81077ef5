"""`swarmkit list`."""

import inspect
from collections.abc import Callable
from typing import Any

from rich.table import Table

from swarmkit.cli.terminal import console


def show() -> None:
    """List the optimizers, objectives and data sets."""
    from swarmkit import registry
    from swarmkit.tables import bundled

    _print("Optimizers", registry.optimizer_names(), registry.optimizer)
    _print("Objectives", registry.objective_names(), registry.objective_factory)
    console().print("Data sets, as in rvm:wine", style="bold")
    console().print(f"  {', '.join(bundled.NAMES)}")


def _print(title: str, names: list[str], load: Callable[[str], Any]) -> None:
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
    for name in names:
        try:
            text = (inspect.getdoc(load(name)) or "").partition("\n")[0]
        except Exception as error:  # one broken plug-in must not hide the others
            text = f"Cannot be loaded: {error}"
        table.add_row(name, text)
    console().print(title, style="bold")
    console().print(table, "")
