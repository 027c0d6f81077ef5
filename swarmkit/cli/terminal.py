"""Text and tables in the terminal."""

from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table

if TYPE_CHECKING:
    import pandas as pd


def console() -> Console:
    """A console that prints users' names as they are."""
    return Console(markup=False, emoji=False, highlight=False)


def print_table(frame: "pd.DataFrame", title: str = "", digits: str = ".4g") -> None:
    """Print a frame without its index. A narrow terminal folds cells, and never cuts them."""
    columns = [
        Column(str(name), justify="right" if kind.kind in "if" else "left", overflow="fold")
        for name, kind in frame.dtypes.items()
    ]
    table = Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for row in frame.astype(object).where(frame.notna(), "").itertuples(index=False):
        table.add_row(
            *(f"{cell:{digits}}" if isinstance(cell, float) else str(cell) for cell in row)
        )
    console().print(f"\n{title}", style="bold")
    console().print(table)
