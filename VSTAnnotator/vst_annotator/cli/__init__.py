"""The `vst` command. Each subcommand is a function named after its module, and imports the engine lazily."""

import gc
import sys
from importlib import import_module

import typer

from vst_annotator import __version__
from vst_annotator.errors import VSTError

COMMANDS: tuple[str, ...] = (
    "demo",
    "annotate",
    "train",
    "evaluate",
    "teach",
    "features",
    "couinaud",
    "similar",
    "refine",
    "learn_outlines",
    "name_objects",
    "vocabulary",
    "batch",
    "index",
    "query",
    "like",
    "follow_up",
    "agreement",
    "check_headers",
)

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)
for _name in COMMANDS:
    app.command()(getattr(import_module(f"{__name__}.{_name}"), _name))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _vst(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version."),
) -> None:
    """Describe outlined lesions with explained terms, and write structured reports. For research only."""


def main() -> None:
    # Importing the libraries makes a few hundred thousand lasting objects, which the default rescans often.
    gc.set_threshold(200_000, 2, 2)
    try:
        app(prog_name="vst")
    except VSTError as error:
        sys.exit(f"vst: {error}")
    except MemoryError:
        sys.exit("vst: There is not enough memory. Crop or split the input, or close other programs.")
