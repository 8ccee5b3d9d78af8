"""Putting the engine's messages, which name Python arguments, in the terms of the command line."""

import ast
import re
import shlex

from vst_annotator.errors import ARGUMENT

# An option that is repeated for each value is singular.
_OPTION_NAMES = {"roles": "role", "columns": "column", "phase_images": "phase-image", "exports": "also"}


def in_command_terms(message: str) -> str:
    """Turn `pixel_mm` into --pixel-mm, `split=False` into --no-split, `roles={'a': 1}` into --role a=1."""
    return ARGUMENT.sub(_as_option, message)


def _as_option(argument: re.Match[str]) -> str:
    name = _OPTION_NAMES.get(argument["name"], argument["name"].replace("_", "-"))
    if argument["value"] is None:
        return f"--{name}"
    try:
        value = ast.literal_eval(argument["value"])
    except (ValueError, SyntaxError):  # Quoted from the user's own data.
        return argument[0]
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    if isinstance(value, dict):
        texts = [f"{key}={each}" for key, each in value.items()]
    elif isinstance(value, list):
        texts = [",".join(map(str, value))]
    else:
        texts = [str(value)]
    return " ".join(f"--{name} {shlex.quote(text)}" for text in texts)
