"""Putting the engine's messages, which name Python arguments, in the terms of the panel."""

import ast
import re

from slicer.i18n import tr as _

from vst_annotator.errors import ARGUMENT

# What a worklist's table can say of a case. No field of the panel does, as Slicer has loaded the volume.
_COLUMNS = ("series", "frame")


def inPanelTerms(error: Exception) -> str:
    """The error's message, with the panel's own remedies in place of Python's."""
    message = str(error)
    for pattern, remedy in _remedies().items():
        message = re.sub(pattern, remedy, message)
    return ARGUMENT.sub(_inWords, message)


def _remedies() -> dict[str, str]:
    """Those that take another verb in the panel, or that it lacks."""
    return {
        r"(give|use) `split=False`": _('untick "Each island of a segment is a lesion"'),
        r"Give `pixel_mm`": _("Set its spacing in the Volumes module"),
        r", as in `roles=[^`]*`": "",
        r" or give `columns=[^`]*`": "",
    }


def _inWords(argument: re.Match[str]) -> str:
    name = argument["name"]
    if argument["value"] is None:
        return (
            _("the table's column {name}").format(name=name) if name in _COLUMNS else name.replace("_", " ")
        )
    try:
        value = ast.literal_eval(argument["value"])
    except (ValueError, SyntaxError):  # Quoted from the user's own data.
        return argument[0]
    text = ", ".join(f"{key}={each}" for key, each in value.items()) if isinstance(value, dict) else value
    if name == "roles":
        return _('"{roles}" in the worklist\'s Roles').format(roles=text)
    if name in _COLUMNS:
        return _('"{value}" in the table\'s column {name}').format(value=text, name=name)
    return f'{name.replace("_", " ")} "{text}"'
