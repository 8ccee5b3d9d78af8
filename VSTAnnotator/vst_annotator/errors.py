"""The errors that the engine raises on purpose. Each message names the input, the value and the remedy.

A message names an argument as Python spells it, between backticks, with or without a literal value:
`pixel_mm`, `split=False`. The command line shows these as its options (see cli/wording.py), and the panel
in its own words (VSTAnnotatorLib/Panel/Wording.py).
"""

import re

ARGUMENT = re.compile(r"`(?P<name>[a-z_]+)(?:=(?P<value>[^`\n]+))?`")


class VSTError(Exception):
    """A refusal that a user can act on; shown without a traceback."""


class InputError(VSTError):
    """An image, mask, table, report or option cannot be used as it is."""


class ArgumentError(InputError, TypeError):
    """An argument of a public call is missing, unknown, of the wrong type or out of range."""


class NoLesionError(InputError):
    """There is nothing to outline where a point, an axis or a box was given."""


class PackError(VSTError):
    """A pack is missing, damaged, or made for another kind of image."""


class OutputError(VSTError):
    """A result could not be written. Any earlier file is unchanged."""


class NotAssessable(VSTError):
    """The image cannot support a feature or a term. The message is the reason that the reader sees."""
