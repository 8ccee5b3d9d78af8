"""The fields of an NRRD header that ITK does not heed."""

import re
from itertools import islice
from pathlib import Path

from vst_annotator.errors import InputError
from vst_annotator.io.volumes.units import unit_mm

_MOST_LINES, _MOST_LINE_BYTES = 2**12, 2**12


def nrrd_unit_mm(path: Path) -> float:
    """The length in which the file gives its spacing and origin. Refuses a space that ITK would misplace."""
    with path.open("rb") as file:
        lines = iter(lambda: file.readline(_MOST_LINE_BYTES).strip(), b"")  # An empty line ends the header.
        header = b"\n".join(islice(lines, _MOST_LINES)).decode(errors="replace")
    if re.search(r"(?m)^space dimension: 4", header) and "Segment0_" in header:
        raise InputError(
            f"{path} is a segmentation in Slicer's oldest layout, whose position cannot be trusted. "
            "Load it in Slicer and save it again."
        )
    stated = re.search(r"(?m)^(?:space )?units: (.*)", header)
    units = {unit_mm(name) for name in re.findall(r'"([^"]*)"', stated[1] if stated else "")} - {None}
    if len(units) > 1:
        raise InputError(f"{path} gives its axes in different units. Save it in millimetres.")
    return next(iter(units), None) or 1.0
