"""Running a function as a stage's Typer script."""

from collections.abc import Callable

import typer

from synthtrial.core.errors import friendly


def run_stage(main: Callable[..., None]) -> None:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(friendly(main))
    app()
