"""The command line. Each command imports its work when it runs, so `--help` is instant."""

import io
import sys
from typing import Annotated

import typer

from groundling.cli import caches, evaluate, find, label, reproduce, serve, train
from groundling.errors import GroundlingError

app = typer.Typer(
    help="Put boxes on words in photos and videos, and learn to from captions alone.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(find.find)
app.command()(find.ground)
app.command()(train.train)
app.command("eval")(evaluate.evaluate)
app.command()(label.label)
app.command()(label.export)
app.command()(serve.serve)
app.command()(reproduce.reproduce)
app.command()(caches.prepare)
app.command()(caches.cache)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"groundling {version('groundling')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows would take only cp1252
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    try:
        app(prog_name="groundling")
    except (GroundlingError, OSError) as error:  # OSError: a full disk, or a folder not writable
        sys.exit(f"groundling: {' '.join(str(error).splitlines())}")
