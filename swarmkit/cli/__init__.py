"""The `swarmkit` command. Each command imports its heavy libraries only when it runs."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

import swarmkit
from swarmkit.cli import catalogue, compare, paper, predict, report, tune

app = typer.Typer(
    help="Compare optimizers, and tune Relevance Vector Machines on your tables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(compare.compare)
app.command()(paper.paper)
app.command()(report.report)
app.command()(tune.tune)
app.command()(predict.predict)
app.command("list")(catalogue.show)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"swarmkit {swarmkit.__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, help="Show the version and exit.")


@app.callback()
def _own_options(version: Annotated[bool, _VERSION] = False) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit. A fault in the user's input is one message, with status 1."""
    # The libraries' imports make many objects, which the collector would walk again and again,
    # and once more at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may lie outside the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: typer.echo(f"Warning: {text}", err=True)
            app(arguments, prog_name="swarmkit")
    except (ValueError, TypeError, OSError, ImportError) as error:
        typer.echo("\n".join([f"Error: {error}", *getattr(error, "__notes__", [])]), err=True)
        sys.exit(1)
