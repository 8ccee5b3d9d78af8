"""The pages that are made from the code say so, and are current."""

import pytest

from support import command_reference, term_reference
from vst_annotator.cli import COMMANDS


@pytest.mark.parametrize("generator", [command_reference, term_reference])
def test_the_page_is_current(generator):
    command = f"python Testing/{generator.__name__.replace('.', '/')}.py"
    text = generator.PAGE.read_text("utf-8")
    assert text == generator.page(), f"Run: {command}"
    assert text.startswith("Generated ")
    assert command in text.splitlines()[0]


def test_every_command_explains_each_of_its_arguments_and_options():
    contexts = list(command_reference.commands())
    assert len(contexts) == len(COMMANDS)
    for context in contexts:
        for parameter in context.command.get_params(context):
            assert parameter.help or parameter.hidden, f"{context.command_path}: {parameter.name}"
