"""A lesion's nearness to the gallbladder and to the trunks and main branches of the outlined vessels."""

from dataclasses import dataclass

from vst_annotator.case.case import Case
from vst_annotator.errors import NotAssessable
from vst_annotator.measure.surfaces import Surface
from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy.contact import contact_degrees
from vst_annotator.organs.liver.anatomy.main_vessels import main_vessels
from vst_annotator.organs.liver.roles import Role
from vst_annotator.packs.proposal import Proposal, Source
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import number, require_millimetres, settings_of, yes_no
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term
from vst_annotator.words import listed


@dataclass(frozen=True)
class Neighbour:
    name: str
    gap_mm: float
    contact_degrees: float

    def __str__(self) -> str:
        if self.contact_degrees:
            return f"{self.contact_degrees:.0f}° of contact with the {self.name}"
        return f"{self.gap_mm:.1f} mm from the {self.name}"


def gallbladder_adjacent(subject: Subject, term: Term, *, within_mm: float) -> Proposal:
    require_millimetres(subject)
    gap = round(_gallbladder(subject.case).gap_mm(subject.features.patch), 1)
    return yes_no(
        gap < within_mm, f"{gap:.1f} mm from the gallbladder." if gap else "It touches the gallbladder."
    )


def nearby_vessels(subject: Subject, term: Term, *, within_mm: float) -> Proposal:
    vessels = _neighbours(subject)
    near = {vessel.name for vessel in vessels if vessel.gap_mm < within_mm}
    values = tuple(name for name in term.value_names if name in near) or ("none of those outlined",)
    return Proposal(values, f"{listed(map(str, vessels[: max(len(near), 2)]))}.", Source.MEASURED)


@reads("nearby_vessels.within_mm")
def vessel_contact(subject: Subject, term: Term, *, encased_above_degrees: float) -> Proposal:
    closest = _neighbours(subject)[0]
    if closest.contact_degrees > encased_above_degrees:
        return Proposal.measured("encases", f"{closest}.")
    if closest.contact_degrees or not closest.gap_mm:
        return Proposal.measured("abuts", f"{closest}.")
    near = closest.gap_mm < settings_of(subject, "nearby_vessels")["within_mm"]
    return Proposal.measured("near" if near else "none", f"{closest}, the nearest main vessel.")


def vessel_distance(subject: Subject, term: Term) -> Proposal:
    closest = _neighbours(subject)[0]
    return number(closest.gap_mm, f"To the {closest.name}, surface to surface.", decimals=1)


def contact_angle(subject: Subject, term: Term) -> Proposal:
    closest = _neighbours(subject)[0]
    if not closest.contact_degrees:
        return number(0, "It touches no main vessel.")
    return number(closest.contact_degrees, f"Around the {closest.name}, on the vessel's cross-section.")


@memoised
def _gallbladder(case: Case) -> Surface:
    region = case.anatomy.get(Role.GALLBLADDER)
    if region is None or not region.count:
        raise NotAssessable("Needs a gallbladder mask.")
    return Surface.of(region, case.image.grid)


@memoised
def _vessels(case: Case) -> dict[str, Surface]:
    return {
        "unnamed vessel" if role == Role.VESSELS else role.replace("_", " "): Surface.of(
            region, case.image.grid
        )
        for role, region in main_vessels(case).items()
    }


def _neighbours(subject: Subject) -> list[Neighbour]:
    """Every main vessel, the one with the widest contact or the smallest gap first."""
    require_millimetres(subject)
    return _measure_neighbours(subject)


@memoised
def _measure_neighbours(subject: Subject) -> list[Neighbour]:
    patch, found = subject.features.patch, []
    for name, surface in _vessels(subject.case).items():
        gap = round(surface.gap_mm(patch), 1)
        found.append(Neighbour(name, gap, 0.0 if gap else contact_degrees(patch, surface.region)))
    return sorted(found, key=lambda vessel: (-vessel.contact_degrees, vessel.gap_mm))


RULES = (gallbladder_adjacent, nearby_vessels, vessel_contact, vessel_distance, contact_angle)
