"""A lesion from a point, its long axis or a box: the one call behind the commands, the API and the panel."""

from collections.abc import Iterable
from dataclasses import replace

from vst_annotator.case.assembly import with_lesion
from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Region, covered
from vst_annotator.case.hounsfield import is_hounsfield
from vst_annotator.case.islands import islands
from vst_annotator.errors import InputError, NoLesionError
from vst_annotator.learning.arrays import read_npz
from vst_annotator.memo import memoised
from vst_annotator.outlines.prompt_fit import misfits
from vst_annotator.outlines.prompt_network import OutlinerWeights
from vst_annotator.outlines.prompted import PromptedOutline as PromptedOutline
from vst_annotator.outlines.prompted import outline_by_network
from vst_annotator.outlines.prompts import Prompt
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.storage import blaming_damage, pack_file

OUTLINER_FILE = "models/lesion.outliner.npz"  # No term's model has a dot in its name.


def outline_lesion(case: Case, prompt: Prompt, pack: Pack) -> PromptedOutline:
    """The lesion that the prompt points out. Raises NoLesionError, with the reason, if there is none."""
    image = case.image
    if not (pack.manifest.lesion_outliner and image.calibrated and is_hounsfield(image)):
        from vst_annotator.outlines.prompt_threshold import (
            outline_by_threshold,  # The snake is slow to import.
        )

        region = outline_by_threshold(case, prompt)
        return PromptedOutline(region, prompt, misfits(region, prompt, image.grid))
    with blaming_damage(pack, "lesion outliner", OUTLINER_FILE):
        return outline_by_network(image, prompt, _weights(pack))


def new_lesion(case: Case, prompt: Prompt, pack: Pack) -> Lesion:
    """The lesion at the prompt, without the voxels that the case's lesions already have."""
    outline = outline_lesion(case, prompt, pack)
    region = outline.region
    free = Region.of(
        region.voxels & ~covered((each.region for each in case.lesions), region.box), region.start
    )
    if free.count < region.count / 2:
        raise _already_outlined(case, outline)
    if free.count < region.count:
        region = islands(free)[0]
        doubts = dict.fromkeys((*misfits(region, prompt, case.image.grid), *outline.doubts))
        outline = replace(outline, region=region, doubts=tuple(doubts))
    return outline.lesion()


def with_prompted_lesions(case: Case, prompts: Iterable[Prompt], pack: Pack) -> Case:
    """The case with a further lesion for each prompt."""
    listed = list(prompts)
    for number, prompt in enumerate(listed, 1):
        try:
            case = with_lesion(case, new_lesion(case, prompt, pack))
        except InputError as error:
            raise type(error)(f"Prompt {number}: {error}" if len(listed) > 1 else str(error)) from None
    return case


def _already_outlined(case: Case, outline: PromptedOutline) -> NoLesionError:
    lesion = max(case.lesions, key=lambda each: outline.region.overlap(each.region))
    kind, name = outline.prompt.kind, lesion.name or lesion.id
    text = f"The {kind} lies on what is already outlined as a lesion ({name})."
    if lesion.automatic:
        return NoLesionError(f"{text} Give one prompt for each lesion.")
    organ = case.organ_type
    example = {organ.name: 1}
    return NoLesionError(
        f"{text} If that is the {organ.words}, give it the role {organ.name}, as in `roles={example!r}`."
    )


@memoised
def _weights(pack: Pack) -> OutlinerWeights:
    return read_npz(pack_file(pack.folder, OUTLINER_FILE), OutlinerWeights)
