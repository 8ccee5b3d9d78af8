"""Doubts on the outline of a liver lesion: whether it leaks, and whether it follows the visible edge."""

from vst_annotator.case.hounsfield import require_hounsfield
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.patch import Patch
from vst_annotator.organs.liver.outline_fit import outline_fit
from vst_annotator.packs.organ_checks import Flag

LEAK, OFF_EDGE = "leak", "off the edge"
MOST_FOREIGN = 0.1  # Shares of the volume.
MOST_LEAKED = 0.2
MOST_OFF = 0.45  # A share of the border.


def outline_flags(patch: Patch) -> tuple[Flag, ...]:
    """Leaks and edges are judged against the liver, so only on CT with a liver mask."""
    try:
        require_hounsfield(patch.case.image)
        fit = outline_fit(patch)
    except NotAssessable:
        return ()
    found = []
    if fit.foreign > MOST_FOREIGN:
        found.append(
            Flag(LEAK, f"{fit.foreign:.0%} of the outline runs into fat, lung or bone at its border.")
        )
    elif fit.leaked > MOST_LEAKED:
        found.append(Flag(LEAK, f"{fit.leaked:.0%} of the outline runs on into what looks like liver."))
    if fit.invisible:
        found.append(Flag(OFF_EDGE, "No edge is visible here: inside and outside measure the same."))
    elif (share := max(fit.loose, fit.tight)) > MOST_OFF:
        side = "outside" if fit.loose > fit.tight else "inside"
        found.append(Flag(OFF_EDGE, f"{share:.0%} of the outline lies well {side} the visible edge."))
    return tuple(found)
