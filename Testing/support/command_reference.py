"""docs/commands.md, from the commands' own help. Run this file to rewrite that page."""

import inspect
from pathlib import Path

import click

from vst_annotator.cli import app

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
INTRODUCTION = """Generated from the commands' help by `python Testing/support/command_reference.py`.

# Commands

`vst COMMAND --help` prints the same text. A refusal is one message on standard error, with a non-zero exit
status. Some commands need an [extra](python.md#extras), and say so."""


def cell(text):
    return " ".join(text.split()).replace("|", "\\|").replace("*", "\\*")


def commands():
    """The context of each command, in the order of `vst --help`."""
    top = click.Context(app, info_name="vst", show_default=True)
    for name in app.list_commands(top):
        yield click.Context(app.get_command(top, name), parent=top, info_name=name)


def command_blocks(context):
    command = context.command
    yield f"## {context.command_path}"
    yield f"`{' '.join([context.command_path, *command.collect_usage_pieces(context)])}`"
    yield inspect.cleandoc(command.help)
    described = [each for each in command.get_params(context) if "--help" not in each.opts]
    described.sort(key=lambda parameter: isinstance(parameter, click.Option))
    records = filter(None, (parameter.get_help_record(context) for parameter in described))
    rows = [f"| `{cell(name)}` | {cell(meaning)} |" for name, meaning in records]
    yield "\n".join(["| Argument or option | Meaning |", "|---|---|", *rows])


def page():
    overview = ["| Command | What it does |", "|---|---|"]
    sections = []
    for context in commands():
        summary = cell(context.command.get_short_help_str(limit=200))
        overview.append(f"| [`{context.command_path}`](#vst-{context.info_name}) | {summary} |")
        sections += command_blocks(context)
    return "\n\n".join([INTRODUCTION, "\n".join(overview), *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
