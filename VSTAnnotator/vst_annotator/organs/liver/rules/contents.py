"""How much of a lesion is fluid."""

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.measure.core import lesion_core
from vst_annotator.measure.morphology import erode
from vst_annotator.organs.liver.anatomy.interior import Interior, interior
from vst_annotator.organs.liver.rules.density import BLENDED, partial_volume_hu
from vst_annotator.organs.liver.rules.enhancement import measured_not_to_enhance
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import settings_of
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

MOST_UNDECIDED_SHARE = 0.4
POOL_MM = 4.0
STANDS_APART_HU = 20  # How far above water the rest must lie for a reader to see a pool in it.
MIXED = "mixed solid and cystic"


@reads(
    "attenuation.water_up_to_hu",
    "attenuation.fat_below_hu",
    optional=["enhancement.enhancing_above_hu"],
)
def composition(
    subject: Subject, term: Term, *, solid_from_hu: float, pure_share: float, predominant_share: float
) -> Proposal:
    limits, inside = settings_of(subject, "attenuation"), interior(subject.features.patch)
    water_hu, solid_hu = limits["water_up_to_hu"], solid_from_hu + partial_volume_hu(subject)
    if not inside.unblended_values.size and inside.core_values.min() <= water_hu:
        raise NotAssessable(BLENDED)
    core_values = inside.unblended_values if inside.unblended_values.size else inside.core_values
    values = core_values[core_values >= limits["fat_below_hu"]]
    if values.size < core_values.size / 2:
        raise NotAssessable("Most of the core is fat or gas.")
    core_hu = round(lesion_core(subject.features.patch).hu)
    undecided_share = np.mean((values > water_hu) & (values < solid_hu))
    if water_hu < core_hu < solid_hu and undecided_share > MOST_UNDECIDED_SHARE:
        raise NotAssessable(f"At {core_hu} HU the core may be thick fluid or poorly perfused tissue.")
    border_hu = (water_hu + solid_hu) / 2
    fluid = float(np.mean(values < border_hu))
    evidence = f"{fluid:.0%} of the core is fluid, under {border_hu:.0f} HU."
    if fluid >= predominant_share:
        return Proposal.measured("cystic" if fluid >= pure_share else "predominantly cystic", evidence)
    if measured_not_to_enhance(subject):
        raise NotAssessable(
            f"At {core_hu} HU without enhancement, it may be thick fluid, blood or dead tissue."
        )
    if fluid <= 1 - pure_share:
        return Proposal.measured("solid", evidence)
    has_pool = _holds_pool(inside, water_hu)
    indistinct = f"At {core_hu} HU, no fluid part stands apart from a solid one."
    if fluid > 1 - predominant_share:
        if not has_pool:
            raise NotAssessable(indistinct)
        return Proposal.measured(MIXED, evidence)
    if has_pool:
        if round(float(np.median(values[values >= border_hu]))) < water_hu + STANDS_APART_HU:
            raise NotAssessable(indistinct)
        return Proposal.measured("predominantly solid", evidence)
    return Proposal.measured(
        "solid", f"No part {POOL_MM:g} mm wide is as dark as water, up to {water_hu:g} HU."
    )


def _holds_pool(inside: Interior, water_hu: float) -> bool:
    """In a dark solid lesion, noise takes scattered values under any limit."""
    fluid = inside.window.mask & (inside.smooth <= water_hu) & ~inside.blended
    return bool((erode(fluid, (np.inf, *inside.spacing_mm[1:]), POOL_MM / 2) & inside.core).any())


def require_fluid(subject: Subject) -> None:
    """Stop a question that is asked only of a lesion with a fluid part."""
    composition = subject.answer("composition")
    if "cystic" not in composition:
        raise NotAssessable(f"Does not apply: the lesion is {composition}.")


@reads(optional=["composition"])
def not_mixed(subject: Subject) -> None:
    """A check for a model of uniformity, which reads the centre and would call such a lesion homogeneous."""
    if "composition" in subject.pack.terms and subject.proposal("composition").value == MIXED:
        raise NotAssessable(f"Does not apply: the lesion is {MIXED}.")


RULES = (composition, not_mixed)
