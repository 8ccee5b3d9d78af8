"""A lesion from a point, its long axis or a box: the one call behind the commands, the API and the panel."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from vst_annotator.case.assembly import with_lesion
from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.errors import InputError
from vst_annotator.outlines.box import outline_from_box
from vst_annotator.outlines.prompt_fit import misfits
from vst_annotator.outlines.prompts import AxisPrompt, BoxPrompt, Prompt
from vst_annotator.packs.pack import Pack


@dataclass(frozen=True, eq=False)
class PromptedOutline:
    """A lesion's outline, on the grid of its case's image, and what the reader should know of it."""

    region: Region
    prompt: Prompt
    doubts: tuple[str, ...]  # A sentence each, as when the outline does not fill its prompt.
    confidence: float | None = None  # From 0 to 1, where a network drew it.

    def lesion(self, name: str = "") -> Lesion:
        lesion = Lesion.of(self.region, name or self.prompt.kind.capitalize())
        return replace(lesion, automatic=True, doubts=self.doubts)


def outline_lesion(case: Case, prompt: Prompt, pack: Pack) -> PromptedOutline:
    """The lesion that the prompt points out. Raises NoLesionError, with the reason, if there is none."""
    if isinstance(prompt, BoxPrompt):
        corners_mm = np.array(prompt.positions_mm)
    else:
        centre_mm = case.image.grid.to_world(prompt.indices(case.image.grid).mean(axis=0))
        radius_mm = 0.6 * prompt.length_mm if isinstance(prompt, AxisPrompt) else 12
        corners_mm = np.array([centre_mm - radius_mm, centre_mm + radius_mm])
    region = outline_from_box(case, corners_mm)
    return PromptedOutline(region, prompt, misfits(region, prompt, case.image.grid))


def with_prompted_lesions(case: Case, prompts: Iterable[Prompt], pack: Pack) -> Case:
    """The case with a further lesion for each prompt."""
    for prompt in prompts:
        outline = outline_lesion(case, prompt, pack)
        _require_new(outline, case)
        case = with_lesion(case, outline.lesion())
    return case


def _require_new(outline: PromptedOutline, case: Case) -> None:
    region, organ = outline.region, case.organ_type
    for lesion in case.lesions:
        if region.overlap(lesion.region) > region.count / 2:
            example = {organ.name: 1}
            raise InputError(
                f"The {outline.prompt.kind} lies on what is already outlined as a lesion "
                f"({lesion.name or lesion.id}). "
                f"If that is the {organ.words}, give it the role {organ.name}, as in `roles={example!r}`."
            )
