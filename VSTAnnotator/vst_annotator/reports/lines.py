"""Keeping a user's text to its own line."""

import re


def one_line(text: str) -> str:
    """A user's text, unable to forge a line of the report or to command a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)
