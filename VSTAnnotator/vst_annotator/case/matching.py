"""Matching lesions by overlap: after an edit, between readers, and between studies."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from vst_annotator.case.geometry import Region

Links = dict[tuple[str, str], int]  # Shared voxels, by the IDs before and after.


class MatchKind(StrEnum):
    SAME = "same"  # Voxel for voxel.
    EDITED = "edited"
    SPLIT = "split"
    MERGED = "merged"  # Several became one, or several others that cannot be paired.
    NEW = "new"
    GONE = "gone"


@dataclass(frozen=True)
class Match:
    """Lesions that are the same tissue. IDs come largest first; `dice` compares the two sides as wholes."""

    change: MatchKind
    before: tuple[str, ...]
    after: tuple[str, ...]
    dice: float = 0.0

    @property
    def is_pair(self) -> bool:
        return len(self.before) == len(self.after) == 1


def dice(first: Region, second: Region) -> float:
    total = first.count + second.count
    return 2 * first.overlap(second) / total if total else 1.0


def jaccard(first: Region, second: Region) -> float:
    shared = first.overlap(second)
    return shared / (first.count + second.count - shared) if first.count or second.count else 1.0


def match_lesions(
    before: Mapping[str, Region], after: Mapping[str, Region], *, least_overlap: float = 0.1
) -> list[Match]:
    """Put every lesion of both sides, which are on one grid (see `placement.place`), in exactly one Match.

    Two lesions are linked if they share `least_overlap` of the smaller one's voxels.
    """
    matches = list(_identical(before, after))
    old = _without(before, {match.before[0] for match in matches})
    new = _without(after, {match.after[0] for match in matches})
    links = _links(old, new, least_overlap)
    for olds, news in list(_groups(old, new, links)):
        if len(olds) > 1 and len(news) > 1:
            links = _untangled(links, olds, old, new)
    for olds, news in _groups(old, new, links):
        overlap = dice(Region.union(*(old[key] for key in olds)), Region.union(*(new[key] for key in news)))
        matches.append(Match(_change(len(olds), len(news)), olds, news, overlap if olds and news else 0.0))
    return matches


def _without(regions: Mapping[str, Region], keys: set[str]) -> dict[str, Region]:
    return {key: region for key, region in regions.items() if key not in keys}


def _identical(before: Mapping[str, Region], after: Mapping[str, Region]) -> Iterator[Match]:
    waiting = defaultdict(list)
    for key, region in after.items():
        waiting[region.digest].append(key)
    # Among identical masks, those that kept their ID choose first.
    for key in sorted(before, key=lambda key: key not in waiting[before[key].digest]):
        if twins := waiting[before[key].digest]:
            yield Match(MatchKind.SAME, (key,), (twins.pop(twins.index(key) if key in twins else 0),), 1.0)


def _links(old: dict[str, Region], new: dict[str, Region], least_overlap: float) -> Links:
    keys = list(new)
    starts = np.reshape([region.start for region in new.values()], (-1, 3))
    stops = np.reshape([region.stop for region in new.values()], (-1, 3))
    links = {}
    for key, region in old.items():
        for index in np.flatnonzero(((starts < region.stop) & (stops > region.start)).all(axis=1)):
            small, large = sorted((region, new[keys[index]]), key=lambda each: each.count)
            if (shared := small.overlap(large)) and shared >= least_overlap * small.count:
                links[key, keys[index]] = shared
    return links


def _groups(
    old: dict[str, Region], new: dict[str, Region], links: Links
) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    """The connected parts of the graph of links."""
    group = {node: [node] for node in [(0, key) for key in old] + [(1, key) for key in new]}
    for first, second in links:
        kept, joined = group[0, first], group[1, second]
        if kept is not joined:
            kept += joined
            group.update(dict.fromkeys(joined, kept))
    for members in {id(members): members for members in group.values()}.values():
        yield (
            tuple(sorted((key for side, key in members if not side), key=lambda key: -old[key].count)),
            tuple(sorted((key for side, key in members if side), key=lambda key: -new[key].count)),
        )


def _untangled(links: Links, olds: tuple[str, ...], old: dict[str, Region], new: dict[str, Region]) -> Links:
    """Where neighbours overlap each other, those that clearly correspond lose their other links."""
    scores = {
        (a, b): 2 * shared / (old[a].count + new[b].count) for (a, b), shared in links.items() if a in olds
    }
    for (a, b), score in sorted(scores.items(), key=lambda item: -item[1]):
        if score > 0.5 and (a, b) in links:
            links = {link: shared for link, shared in links.items() if (link[0] == a) == (link[1] == b)}
    return links


def _change(before: int, after: int) -> MatchKind:
    if not before or not after:
        return MatchKind.GONE if before else MatchKind.NEW
    return MatchKind.MERGED if before > 1 else MatchKind.SPLIT if after > 1 else MatchKind.EDITED
