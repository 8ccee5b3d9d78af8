"""From arrays to a Case: the one path that files and the Slicer scene share. Nothing here touches a file."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from vst_annotator.case.case import Case, Lesion, Phase, RoleInputs
from vst_annotator.case.geometry import Grid, Region, box_between
from vst_annotator.case.image import Image
from vst_annotator.case.islands import islands, largest_first
from vst_annotator.case.limits import check_lesion_count
from vst_annotator.case.organ_type import ANY_ORGAN, IGNORE, LESION, OrganType
from vst_annotator.case.patients import are_different_patients
from vst_annotator.case.placement import extent_text, lost_share, place
from vst_annotator.case.roles import assign_roles, named_organ
from vst_annotator.case.segments import Segment
from vst_annotator.errors import InputError
from vst_annotator.memo import memoised

_LEAST_CONTACT = 0.1  # The share of a lesion's surface that must meet the organ for it to lie in the organ.
_HASHED_VOXELS = 2**20
# What each phase is called, in letters alone and without the word "phase".
_PHASE_NAMES = {
    Phase.UNENHANCED: r"(un|non)enhanced|(no|non|pre|without)contrast|pre|native?|plain|nc|ncct|nect",
    Phase.ARTERIAL: r"(?!non|pre|post)[a-z]*arterial|art|ap|hap|lap",
    Phase.PORTAL: r"portal(venous|vein)?|(porto)?venous|pvp?",
    Phase.DELAYED: r"delay(ed)?|equilibrium|dp",
}


def build_case(
    image: Image,
    segments: Sequence[Segment] = (),
    *,
    roles: Iterable[str] = (),
    split: bool = True,
    phase: Phase | str | None = None,
    other_phases: Mapping[Phase, Image] | None = None,
    case_id: str | None = None,
    organ: OrganType | None = None,
) -> Case:
    """Give the segments their roles, place them on the image, and split the lesions into islands.

    `organ` is the pack's. Without it, the organ is the one that the roles name, or else the default.
    """
    for other_phase, other in (other_phases or {}).items():
        if are_different_patients(image.patient_key, other.patient_key):
            raise InputError(
                f"The {other_phase} phase is another patient's. Give a series of the same study."
            )
    options = tuple(roles)
    organ_type = organ or named_organ(segments, options)
    placed = _placed(tuple(segments), options, split, image.grid, organ_type)
    return Case(
        case_id or f"case-{image_hash(image)}",
        image,
        placed.lesions,
        placed.anatomy,
        parse_phase(phase) if phase else None,
        dict(other_phases or {}),
        image.patient_key,
        (*image.notes, *placed.notes),
        # With neither a pack nor a mask of it, nothing says that the default organ is this case's.
        organ_type=organ_type if organ or placed.anatomy else ANY_ORGAN,
        role_inputs=None if organ else placed,
        automatic_organ=placed.automatic_organ,
    )


def for_organ(case: Case, organ: OrganType | None) -> Case:
    """The case as a pack of `organ` sees it. If it was read without a pack, its roles are assigned again."""
    if organ is None or organ == case.organ_type:
        return case
    inputs = case.role_inputs
    if inputs and inputs.lesions is case.lesions and inputs.anatomy is case.anatomy:  # Not edited since.
        placed = _placed(inputs.segments, inputs.options, inputs.split, case.image.grid, organ)
        notes = (*(note for note in case.notes if note not in inputs.notes), *placed.notes)
        case = replace(case, lesions=placed.lesions, anatomy=placed.anatomy, notes=notes)
        case = replace(case, automatic_organ=placed.automatic_organ)
    anatomy = {role: region for role, region in case.anatomy.items() if role in organ.roles}
    automatic = case.automatic_organ and organ.name in anatomy
    return replace(case, anatomy=anatomy, organ_type=organ, role_inputs=None, automatic_organ=automatic)


def with_automatic_organ(case: Case, outline: Region) -> Case:
    """The case with a network's outline as its organ, which takes in the lesions as a mask would."""
    anatomy = {case.organ_type.name: _with_lesions(outline, case.lesions), **case.anatomy}
    return replace(case, anatomy=anatomy, automatic_organ=True, why_no_organ="")


def with_lesion(case: Case, lesion: Lesion) -> Case:
    """The case with one more lesion, which its organ takes in."""
    lesions = tuple(sorted((*case.lesions, lesion), key=lambda each: -each.region.count))
    anatomy = dict(case.anatomy)
    if case.organ is not None:
        anatomy[case.organ_type.name] = _with_lesions(case.organ, (lesion,))
    return replace(case, lesions=lesions, anatomy=anatomy)


def _placed(
    segments: tuple[Segment, ...], options: tuple[str, ...], split: bool, grid: Grid, organ: OrganType
) -> RoleInputs:
    assigned, notes = assign_roles(segments, options, organ)
    used = [segment for segment in assigned if segment.role != IGNORE]
    if fault := next((segment.fault for segment in used if segment.fault), ""):
        raise InputError(fault)
    notes += dict.fromkeys(note for segment in used for note in segment.notes)
    automatic = [segment for segment in used if segment.automatic and segment.role == organ.name]
    drawn = [segment for segment in used if segment not in automatic]
    if any(segment.region.count and segment.role in (organ.name, *organ.part_roles) for segment in drawn):
        used, automatic = drawn, []
    notes += overlap_notes(used, grid, organ)
    lesions = _lesions([segment for segment in used if segment.role == LESION], grid, split)
    if segments and not lesions:
        notes.append("No segment is a lesion.")
    anatomy = _anatomy(used, lesions, grid, organ)
    automatic_organ = bool(automatic) and organ.name in anatomy
    return RoleInputs(segments, options, split, lesions, anatomy, tuple(notes), automatic_organ)


def whole_image(case: Case) -> Case:
    """The case with the whole image as its one object, for packs that describe pictures."""
    region = Region((0, 0, 0), np.ones(case.image.grid.shape, bool))
    return replace(case, lesions=(Lesion.of(region, "Whole image"),))


def parse_phase(name: str) -> Phase:
    letters = "".join(filter(str.isalnum, name.casefold())).removesuffix("phase")
    for phase, names in _PHASE_NAMES.items():
        if re.fullmatch(names, letters):
            return phase
    raise InputError(f'"{name}" is not a phase. The phases are: {", ".join(Phase)}.')


@memoised
def image_hash(image: Image) -> str:
    """From an even sample of the values, so it costs the same for any scan and ignores their storage type."""
    step = image.voxels.size // _HASHED_VOXELS | 1  # Odd, so that the sample does not keep to a few columns.
    sample = image.voxels.reshape(-1)[::step].astype("<f4")
    return hashlib.sha256(repr(image.grid.shape).encode() + sample.tobytes()).hexdigest()[:12]


def overlap_notes(segments: list[Segment], grid: Grid, organ: OrganType = ANY_ORGAN) -> list[str]:
    """What share of each segment lies beyond the image. Refuses a mask that misses the image altogether."""
    lost = {
        segment: lost_share(segment.region, segment.grid, grid)
        for segment in segments
        if segment.region.count
    }
    placed = {segment.source for segment, share in lost.items() if share < 1}
    for segment in lost:
        if segment.source not in placed and (not placed or segment.role in (LESION, organ.name)):
            raise InputError(
                f"{segment.source or 'The segmentation'} outlines nothing inside the image. The mask spans "
                f"{extent_text(segment.grid)}; the image spans {extent_text(grid)}. "
                "Check that they belong together, and that both kept their origin."
            )
    return [
        f"{max(100 * share, 0.1):.3g}% of {segment.title} ({segment.role}) is lost outside the image."
        for segment, share in lost.items()
        if share
    ]


def _lesions(segments: list[Segment], grid: Grid, split: bool) -> tuple[Lesion, ...]:
    found: list[Lesion] = []
    for segment in segments:
        # Split before placing, so that each island knows what it lost.
        apart = split and not segment.whole and segment.region.count
        parts = islands(segment.region) if apart else [segment.region]
        check_lesion_count(len(found) + len(parts))
        for part in parts:
            lost = lost_share(part, segment.grid, grid)
            if lost < 1:
                lesion = Lesion.of(place(part, segment.grid, grid), segment.name, segment.id, lost)
                found.append(replace(lesion, automatic=segment.automatic))
    found.sort(key=lambda lesion: (largest_first(lesion.region), lesion.segment_id))
    seen: Counter[str] = Counter()
    for index, lesion in enumerate(found):
        seen[lesion.id] += 1
        if seen[lesion.id] > 1:
            found[index] = replace(lesion, id=f"{lesion.id}-{seen[lesion.id]}")
    return tuple(found)


def _anatomy(
    segments: list[Segment], lesions: tuple[Lesion, ...], grid: Grid, organ: OrganType
) -> dict[str, Region]:
    anatomy = {}
    for role in (organ.name, *organ.structures):
        pieces = [place(each.region, each.grid, grid) for each in segments if each.role == role]
        if pieces and (region := Region.union(*pieces)).count:
            anatomy[role] = region
    if organ.name in anatomy:
        outline = anatomy.pop(organ.name)
    else:
        outline = Region.union(*(anatomy[role] for role in organ.part_roles if role in anatomy))
    if not outline.count:
        return anatomy
    return {organ.name: _with_lesions(outline, lesions), **anatomy}


def _with_lesions(outline: Region, lesions: tuple[Lesion, ...]) -> Region:
    inside = [lesion.region for lesion in lesions if lesion.region.count and _lies_in(lesion.region, outline)]
    return Region.union(outline, *inside)


def _lies_in(lesion: Region, outline: Region) -> bool:
    box = box_between(np.subtract(lesion.start, 1), np.add(lesion.stop, 1))
    mask, organ = lesion.within(box), outline.within(box)
    if 2 * np.count_nonzero(mask & organ) >= lesion.count:
        return True
    # Neighbours within the slices only: an organ may be drawn on fewer slices than it has.
    shell = np.logical_or.reduce([np.roll(mask, step, axis) for step in (1, -1) for axis in (1, 2)]) & ~mask
    return bool(np.count_nonzero(shell & organ) >= _LEAST_CONTACT * np.count_nonzero(shell))
