"""Giving each segment its role: from the user's options, else from what the segment says of itself."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from vst_annotator.case.name_hints import hint_holds, hinting_name, is_lesion_of_named_case
from vst_annotator.case.names import (
    disagreement,
    names_organ,
    names_other_organ,
    recognised_role,
    role_of_file_name,
    role_of_part_label,
)
from vst_annotator.case.organ_type import IGNORE, LESION, OrganType, default_organ, known_organs
from vst_annotator.case.role_options import RoleOption, mask_stem, parse_role
from vst_annotator.case.segments import Segment
from vst_annotator.errors import InputError

_MOST_LISTED = 30
_MOST_NOTED = 8


def named_organ(segments: Sequence[Segment], options: Iterable[str] = ()) -> OrganType:
    """The organ of a case without a pack: the first that the user gave a role of, or else the default."""
    given = {RoleOption.parse(option).role for option in options} | {segment.role for segment in segments}
    saved = {segment.saved_role for segment in segments}
    for roles in (given, saved):
        for organ in known_organs():
            if not roles.isdisjoint((organ.name, *organ.structures)):
                return organ
    return default_organ()


def suggested_roles(segments: Sequence[Segment], organ: OrganType | None = None) -> list[str | None]:
    """Each segment's role as far as it can be told without asking; None where it cannot."""
    organ = organ or named_organ(segments)
    return [segment.role for segment in _with_defaults(_with_recognised(segments, organ), organ)]


def assign_roles(
    segments: Sequence[Segment], options: Iterable[str], organ: OrganType
) -> tuple[list[Segment], list[str]]:
    """The segments, each with its role, and notes on any that were left out. Refuses rather than guess."""
    parsed = [RoleOption.parse(option) for option in options]
    for option in parsed:
        parse_role(option.role, organ)
    for segment in segments:
        if segment.role and segment.role not in organ.roles:
            parse_role(segment.role)
    exact = [option for option in parsed if not option.is_wildcard]
    targets = [(option.role, _targets(option, segments, organ)) for option in exact]
    chosen = [replace(segment, role=segment.role or _chosen(segment, targets)) for segment in segments]
    # `FILE:*` speaks of one file, so it outranks the names in it; a bare `*` takes what nothing explains.
    of_files = [option for option in parsed if option.is_wildcard and option.target != "*"]
    of_the_rest = [option for option in parsed if option.target == "*"]
    chosen = _with_wildcards(chosen, of_files)
    known = _with_wildcards(_with_recognised(chosen, organ), of_the_rest)

    notes = _unmatched(parsed, known)
    left_out = [
        old for old, new in zip(chosen, known, strict=True) if new.role == IGNORE and old.region.count
    ]
    notes += _guess_notes([segment for segment in left_out if not segment.role], organ)

    assigned = _with_defaults(known, organ)
    # Where the user gave a role to one label of a file, they meant to leave out its other labels.
    touched = {new.source for new, old in zip(chosen, segments, strict=True) if new.role and not old.role}
    if unexplained := [segment for segment in assigned if not segment.role and segment.source not in touched]:
        raise InputError(_ask_for_roles(unexplained, segments, organ))
    for index, segment in enumerate(assigned):
        if segment.role not in organ.roles:
            notes.append(_left_out_note(segment, organ))
            assigned[index] = replace(segment, role=IGNORE)
    return assigned, notes


def _targets(option: RoleOption, segments: Sequence[Segment], organ: OrganType) -> list[Segment]:
    found = [segment for segment in segments if not segment.role and option.matches(segment)]
    if not option.target.isdigit() or len(found) < 2:
        return found
    # Every organ's file has a label 1; the user means the one that nothing else explains.
    explained = dict(zip(segments, _with_recognised(segments, organ), strict=True))
    if len(unexplained := [segment for segment in found if not explained[segment].role]) == 1:
        return unexplained
    raise InputError(
        f"{option.role}={option.target} fits several segments. Give a name, or put FILE: in front.\n"
        + _listing(found)
    )


def _chosen(segment: Segment, targets: list[tuple[str, list[Segment]]]) -> str | None:
    roles = list(dict.fromkeys(role for role, segments in targets if segment in segments))
    if len(roles) > 1:
        raise InputError(f"Two roles are given to {segment.title}: {roles[0]} and {roles[1]}.")
    return roles[0] if roles else None


def _with_wildcards(segments: list[Segment], options: list[RoleOption]) -> list[Segment]:
    return [
        replace(segment, role=segment.role or next((o.role for o in options if o.matches(segment)), None))
        for segment in segments
    ]


def _with_recognised(segments: Sequence[Segment], organ: OrganType) -> list[Segment]:
    sizes = _sizes(segments)
    roles = [
        each.role or _saved_role(each, organ) or _recognised_role(each, organ, sizes[each.source] == 1)
        for each in segments
    ]
    roles = _without_doubtful_hints(segments, roles, organ)
    has_organ = not set(roles).isdisjoint((organ.name, *organ.part_roles))
    lesions = [each for each, role in zip(segments, roles, strict=True) if role == LESION]
    has_own_lesion = any(names_organ(name, organ) for lesion in lesions for name in _names(lesion))
    if has_organ or has_own_lesion:
        # TotalSegmentator writes the cysts and nodules of several organs side by side.
        roles = [
            IGNORE if _is_foreign_lesion(each, organ) else role
            for each, role in zip(segments, roles, strict=True)
        ]
    return [replace(segment, role=role) for segment, role in zip(segments, roles, strict=True)]


def _without_doubtful_hints(
    segments: Sequence[Segment], roles: list[str | None], organ: OrganType
) -> list[str | None]:
    """A name that only hints at anatomy must not cost a case its lesion."""
    sizes = _sizes(segments)
    lesions = [
        segment
        for segment, role in zip(segments, roles, strict=True)
        if role == LESION or (not role and sizes[segment.source] == 1)
    ]
    kept = []
    for segment, role in zip(segments, roles, strict=True):
        is_guess = not (segment.role or _saved_role(segment, organ))
        if role and is_guess and sizes[segment.source] == 1 and hinting_name(segment, organ):
            others = [other for other in segments if other is not segment]
            role = role if hint_holds(segment, role, others, lesions, organ) else None
        kept.append(role)
    return kept


def _saved_role(segment: Segment, organ: OrganType) -> str | None:
    if not segment.saved_role or segment.saved_for not in ("", organ.name):
        return None
    return segment.saved_role if segment.saved_role in organ.roles else IGNORE


def _recognised_role(segment: Segment, organ: OrganType, alone: bool) -> str | None:
    """By what the segment says of itself, else by the name of its file, in which it may be `alone`."""
    if disagreement(segment, organ):
        return None
    stem = mask_stem(segment.source)
    if role := recognised_role(segment, organ):
        return role
    return role_of_file_name(stem, organ) if alone else role_of_part_label(stem, segment.label, organ)


def _is_foreign_lesion(segment: Segment, organ: OrganType) -> bool:
    """Whether only its name makes it a lesion, and that name is another organ's."""
    if segment.role or _saved_role(segment, organ):
        return False
    is_lesion = _recognised_role(segment, organ, alone=True) == LESION
    return is_lesion and any(names_other_organ(name, organ) for name in _names(segment))


def _names(segment: Segment) -> tuple[str, ...]:
    return segment.terminology.site, segment.id, segment.name or mask_stem(segment.source)


def _guess_notes(left_out: list[Segment], organ: OrganType) -> list[str]:
    """On segments that were left out for no better reason than their names."""
    notes = []
    if any(_is_foreign_lesion(segment, organ) for segment in left_out):
        notes.append(f"Lesions that are named after another organ than the {organ.words} are left out.")
    guessed = [each for each in left_out if not _saved_role(each, organ) and hinting_name(each, organ)]
    if guessed:
        # A file's name may be a patient's, so the volume stands for it.
        titles = [each.title if each.name else f"a mask of {each.volume_ml:.3g} ml" for each in guessed]
        listed = ", ".join(titles[:_MOST_NOTED] + ["..."] * (len(titles) > _MOST_NOTED))
        notes.append(f"Left out, as the name suggests other anatomy: {listed}.")
    return notes


def _left_out_note(segment: Segment, organ: OrganType) -> str:
    if not segment.role:
        return f"No role was given to {segment.title}, so it is left out."
    return f"The role {segment.role} is not one of the {organ.words}'s, so {segment.title} is left out."


def _with_defaults(segments: list[Segment], organ: OrganType) -> list[Segment]:
    """The only segment of a file is a lesion, unless something speaks against it."""
    sizes = _sizes(segments)
    unexplained = [segment for segment in segments if not segment.role]

    def is_lesion(segment: Segment) -> bool:
        if sizes[segment.source] > 1 or disagreement(segment, organ):
            return False
        if not hinting_name(segment, organ):
            return True
        is_last_candidate = len(unexplained) == 1 and all(other.role != LESION for other in segments)
        return is_last_candidate and is_lesion_of_named_case(segment, organ)

    return [replace(each, role=LESION) if not each.role and is_lesion(each) else each for each in segments]


def _sizes(segments: Sequence[Segment]) -> Counter[str]:
    return Counter(segment.source for segment in segments)


def _unmatched(options: list[RoleOption], segments: list[Segment]) -> list[str]:
    """A label may be absent, as from a healthy organ in a cohort, if all that is present is explained."""
    absent = [o for o in options if o.target != "*" and not any(map(o.matches, segments))]
    for option in absent:
        if not option.target.isdigit() or not segments or not all(segment.role for segment in segments):
            raise InputError(
                f"No segment fits {option.role}={option.target}. There are:\n{_listing(segments)}"
            )
    return [f"The mask has no label {option.target} ({option.role})." for option in absent]


def _listing(segments: Sequence[Segment]) -> str:
    lines = [
        f"  {Path(s.source).name}{': ' * bool(s.source)}{s.title}"
        + (f" (label {s.label:g})" if s.name and s.label is not None else "")
        + f", {s.volume_ml:.4g} ml"
        for s in segments[:_MOST_LISTED]
    ]
    return "\n".join(lines + ["  ..."] * (len(segments) > _MOST_LISTED)) or "  no segments"


def _doubt(segment: Segment, organ: OrganType, alone: bool) -> str:
    """A line on why a segment's name did not settle its role, if it says anything."""
    if claim := disagreement(segment, organ):
        return f"{segment.title} {claim}.\n"
    name = hinting_name(segment, organ)
    return f'"{name}" may be the name of anatomy, or of a case.\n' if name and alone else ""


def _ask_for_roles(unexplained: list[Segment], segments: Sequence[Segment], organ: OrganType) -> str:
    sizes = _sizes(segments)
    several_files = len(sizes) > 1

    def target(segment: Segment) -> str | int:
        name = segment.name or segment.id
        if several_files:
            return f"{Path(segment.source).name}:{name}"
        return int(name) if name.isdecimal() else name

    largest, *others = sorted(unexplained, key=lambda segment: -segment.volume_ml)
    example = (
        {organ.name: target(largest), LESION: target(others[0])} if others else {LESION: target(largest)}
    )
    doubts = "".join(_doubt(each, organ, sizes[each.source] == 1) for each in unexplained[:_MOST_NOTED])
    return (
        f"Cannot tell what these segments are:\n{_listing(unexplained)}\n{doubts}"
        f"Say so, for example with: `roles={example!r}`\n"
        "`roles={'lesion': '*'}` makes a lesion of every label left, "
        "and `roles={'ignore': '*'}` leaves them out."
    )
