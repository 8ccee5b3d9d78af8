"""Giving each segment its role: from the user's options, else from what the segment says of itself."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from vst_annotator.case.case import COUINAUD_ROLES, Role
from vst_annotator.case.names import is_elsewhere, recognised_role, role_of_file_name, words_of
from vst_annotator.case.role_options import RoleOption, mask_stem
from vst_annotator.case.segments import Segment
from vst_annotator.errors import InputError

_MOST_LISTED = 30


def suggested_roles(segments: Sequence[Segment]) -> list[Role | None]:
    """Each segment's role as far as it can be told without asking; None where it cannot."""
    return [segment.role for segment in _with_defaults(_with_recognised(segments))]


def assign_roles(segments: Sequence[Segment], options: Iterable[str] = ()) -> tuple[list[Segment], list[str]]:
    """The segments, each with its role, and notes on any that were left out. Refuses rather than guess."""
    parsed = [RoleOption.parse(option) for option in options]
    exact = [option for option in parsed if not option.is_wildcard]
    targets = [(option.role, _targets(option, segments)) for option in exact]
    chosen = [replace(segment, role=segment.role or _chosen(segment, targets)) for segment in segments]
    # `FILE:*` speaks of one file, so it outranks the names in it; a bare `*` takes what nothing explains.
    chosen = _with_wildcards(
        chosen, [option for option in parsed if option.is_wildcard and option.target != "*"]
    )
    touched = {new.source for new, old in zip(chosen, segments, strict=True) if new.role and not old.role}
    known = _with_wildcards(_with_recognised(chosen), [option for option in parsed if option.target == "*"])
    notes = _unmatched(parsed, known)
    pairs = zip(chosen, known, strict=True)
    if any(new.role is Role.IGNORE and old.region.count and _is_other_lesion(old) for old, new in pairs):
        notes.append("Lesions that are named after another organ than the liver are left out.")
    assigned = _with_defaults(known)
    if unexplained := [segment for segment in assigned if not segment.role and segment.source not in touched]:
        raise InputError(_ask_for_roles(unexplained, segments))
    notes += [
        f"No role was given to {segment.title}, so it is left out."
        for segment in assigned
        if not segment.role
    ]
    return [replace(segment, role=segment.role or Role.IGNORE) for segment in assigned], notes


def _targets(option: RoleOption, segments: Sequence[Segment]) -> list[Segment]:
    found = [segment for segment in segments if not segment.role and option.matches(segment)]
    if not option.target.isdigit() or len(found) < 2:
        return found
    # Every organ's file has a label 1; the user means the one that nothing else explains.
    explained = dict(zip(segments, _with_recognised(segments), strict=True))
    if len(unexplained := [segment for segment in found if not explained[segment].role]) == 1:
        return unexplained
    raise InputError(
        f"{option.role}={option.target} fits several segments. Give a name, or put FILE: in front.\n"
        + _listing(found)
    )


def _chosen(segment: Segment, targets: list[tuple[Role, list[Segment]]]) -> Role | None:
    roles = list(dict.fromkeys(role for role, segments in targets if segment in segments))
    if len(roles) > 1:
        raise InputError(f"Two roles are given to {segment.title}: {roles[0]} and {roles[1]}.")
    return roles[0] if roles else None


def _with_wildcards(segments: list[Segment], options: list[RoleOption]) -> list[Segment]:
    return [
        replace(segment, role=segment.role or next((o.role for o in options if o.matches(segment)), None))
        for segment in segments
    ]


def _with_recognised(segments: Sequence[Segment]) -> list[Segment]:
    sizes = _sizes(segments)
    roles = [
        s.role or s.saved_role or recognised_role(s) or _role_by_file(s, sizes[s.source] == 1)
        for s in segments
    ]
    if {Role.LIVER, *COUINAUD_ROLES} & set(roles):
        # Beside a liver, TotalSegmentator's kidney cysts and lung nodules are other anatomy.
        roles = [
            Role.IGNORE if _is_other_lesion(s) else role for s, role in zip(segments, roles, strict=True)
        ]
    return [replace(segment, role=role) for segment, role in zip(segments, roles, strict=True)]


def _is_other_lesion(segment: Segment) -> bool:
    if segment.role or segment.saved_role:
        return False
    names = (segment.terminology.site, segment.id, segment.name or mask_stem(segment.source))
    role = recognised_role(segment) or _role_by_file(segment, True)
    return role is Role.LESION and any(map(is_elsewhere, names))


def _role_by_file(segment: Segment, alone: bool) -> Role | None:
    stem = mask_stem(segment.source)
    role = role_of_file_name(stem)
    words = words_of(stem)
    if not alone and ("couinaud" in words or "liver segments" in words) and segment.label in range(1, 9):
        return COUINAUD_ROLES[int(segment.label or 0) - 1]
    return role if alone else None


def _with_defaults(segments: list[Segment]) -> list[Segment]:
    sizes = _sizes(segments)
    return [replace(s, role=Role.LESION) if not s.role and sizes[s.source] == 1 else s for s in segments]


def _sizes(segments: Sequence[Segment]) -> Counter[str]:
    return Counter(segment.source for segment in segments)


def _unmatched(options: list[RoleOption], segments: list[Segment]) -> list[str]:
    """A label may be absent, as from a healthy liver in a cohort, if all that is present is explained."""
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


def _ask_for_roles(unexplained: list[Segment], segments: Sequence[Segment]) -> str:
    several = len(_sizes(segments)) > 1

    def option(role: Role, segment: Segment) -> str:
        text = f"{role}={f'{Path(segment.source).name}:' * several}{segment.name or segment.id}"
        return f"--role {shlex.quote(text)}"

    first, *others = sorted(unexplained, key=lambda segment: -segment.volume_ml)
    example = (
        [option(Role.LIVER, first), option(Role.LESION, others[0])]
        if others
        else [option(Role.LESION, first)]
    )
    return (
        f"Cannot tell what these segments are:\n{_listing(unexplained)}\n"
        f"Say so, for example with: {' '.join(example)}\n"
        "--role 'lesion=*' makes a lesion of every label left, and --role 'ignore=*' leaves them out."
    )
