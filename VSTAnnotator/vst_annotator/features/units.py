"""Features declare HU and mm, which not every image has."""

import re

from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.case.image import Image


def in_units_of(image: Image | None, phrase: str) -> str:
    """A feature's phrase, with grey values for HU and pixels for mm where that is what they are."""
    if image and not is_hounsfield(image):
        phrase = re.sub(r"\bHU(?=\b|²)", "grey values", phrase)
    if image and not image.calibrated:
        phrase = re.sub(r"\bmm(?=\b|[²³])", "px", phrase)
    return phrase
