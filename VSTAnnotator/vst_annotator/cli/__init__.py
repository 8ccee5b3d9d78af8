"""The `vst` command. Each subcommand is a function named after its module, and imports the engine lazily."""

import io
import logging
import sys
from importlib import import_module

import click

from vst_annotator.cli.wording import in_command_terms
from vst_annotator.errors import VSTError
from vst_annotator.version import __version__

# In the order of the help. Those in organs/ serve one organ; the others serve any pack.
_MODULES = (
    "organs.demo",
    "annotate",
    "segment",
    "train",
    "evaluate",
    "teach",
    "features",
    "stability",
    "organs.couinaud",
    "organs.similar",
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
    "organs.check_headers",
)
COMMANDS = {module.rpartition(".")[2]: module for module in _MODULES}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name.replace("_", "-") for name in COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            raise click.NoSuchCommand(cmd_name, possibilities=self.list_commands(ctx), ctx=ctx)
        name = cmd_name.replace("-", "_")
        return getattr(import_module(f"{__name__}.{COMMANDS[name]}"), name)

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(130)  # As shells expect, where Click would give the status of a refusal.


@click.group(cls=_Commands, context_settings={"show_default": True})
@click.version_option(__version__, message="%(version)s", help="Show the version.")
def app() -> None:
    """Describe outlined lesions with explained terms, and write structured reports. For research only."""


def main() -> None:
    # Windows gives redirected output its legacy code page, which has no "−".
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Dask logs a traceback for each lost connection, which our own message explains.
    logging.getLogger("distributed.client").addFilter(lambda record: record.levelno >= logging.CRITICAL)
    try:
        app(prog_name="vst")
    except VSTError as error:
        sys.exit(f"vst: {in_command_terms(str(error))}")
    except MemoryError:
        sys.exit("vst: There is not enough memory. Crop or split the input, or close other programs.")
