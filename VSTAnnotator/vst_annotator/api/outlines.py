"""Outlining a lesion from a prompt, or from a rough outline."""

from collections.abc import Iterable, Sequence

from vst_annotator.api.inputs import DEFAULT_PACK, PackLike, load_pack, require_own
from vst_annotator.arguments import checked
from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.errors import ArgumentError
from vst_annotator.outlines import refining
from vst_annotator.outlines.forces import Force
from vst_annotator.outlines.prompts import Prompt
from vst_annotator.outlines.threshold import ThresholdSettings
from vst_annotator.packs import prompting
from vst_annotator.packs.outlining import outliner_of
from vst_annotator.packs.prompting import PromptedOutline


@checked
def outline_lesion(case: Case, prompt: Prompt, pack: PackLike = DEFAULT_PACK) -> PromptedOutline:
    """Outline the lesion at a point, on a long axis or in a box. It needs no mask of the organ.

    Where there is nothing to outline, a VSTError says why.

    Args:
        case: From `read_case`.
        prompt: A PointPrompt, an AxisPrompt or a BoxPrompt, in LPS mm. `at_voxels` makes one from the
            (column, row, slice) indices of the image's file.
        pack: One with a network for this, as "liver-ct" has. With any other, a threshold draws the outline.

    Returns:
        The PromptedOutline. Its `doubts` say so if it does not fill the prompt.

    Example:
        >>> point = vst.PointPrompt(case.image.grid.to_world(case.lesions[0].region.centroid))
        >>> outline = vst.outline_lesion(case, point)
        >>> outline.region.overlap(case.lesions[0].region) > 0.8 * outline.region.count
        True
    """
    return prompting.outline_lesion(case, prompt, load_pack(pack))


@checked
def add_lesions(case: Case, prompts: Prompt | Iterable[Prompt], pack: PackLike = DEFAULT_PACK) -> Case:
    """Outline a lesion for each prompt, as `vst annotate` does with --point, --axis and --box.

    Args:
        case: From `read_case`, with or without masks.
        prompts: As in `outline_lesion`. The length of an axis is the size that the report states.
        pack: As in `outline_lesion`.

    Returns:
        A new Case, for `annotate`. Its report marks these outlines as automatic, and holds their doubts.

    Example:
        >>> point = vst.PointPrompt(case.image.grid.to_world(case.lesions[0].region.centroid))
        >>> prompted = vst.add_lesions(vst.read_case("ct.nrrd"), point)
        >>> vst.annotate(prompted).lesions[0].automatic
        True
    """
    listed = [prompts] if isinstance(prompts, Prompt) else prompts
    return prompting.with_prompted_lesions(case, listed, load_pack(pack))


@checked
def refine_outline(
    case: Case,
    rough: Region | Lesion,
    pack: PackLike | None = None,
    *,
    follow: bool = True,
    method: str = "default",
    forces: Sequence[Force] = (),
    settings: ThresholdSettings | None = None,
) -> Region:
    """Turn a rough outline into an exact one. What the image gives no reason to change stays as drawn.

    Args:
        case: From `read_case`.
        rough: One of `case.lesions`, or a Region on the grid of the case's image.
        pack: One from `vst learn-outlines`, to outline the objects that it learned.
        follow: Whether an outline on one slice of a grey volume is followed through its neighbours.
        method: "default", "paper" or "plain".
        forces: Further forces on the snake.
        settings: Other limits for the threshold outliner.

    Returns:
        A Region. Its boolean `voxels` lie at `case.image.voxels[region.box]`.

    Example:
        >>> region = vst.refine_outline(case, case.lesions[0])
        >>> case.image.voxels[region.box].shape == region.voxels.shape
        True
    """
    if isinstance(rough, Lesion):
        require_own(rough, case)
        rough = rough.region
    shape = case.image.grid.shape
    if min(rough.start) < 0 or any(stop > size for stop, size in zip(rough.stop, shape, strict=True)):
        raise ArgumentError(f"`rough` reaches beyond the image of {case.id}. Does it belong to another case?")
    outliner = outliner_of(None if pack is None else load_pack(pack))
    return refining.refine_outline(
        case, rough, outliner, follow=follow, method=method, forces=forces, settings=settings
    )
