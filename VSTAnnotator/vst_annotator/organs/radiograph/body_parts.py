"""Which names of body parts and views can be true of one image, however finely each is named."""

import re
from functools import cache

# Other names of a part or view, among them DICOM's defined terms.
_SYNONYMS = {
    "cervical spine": "cspine",
    "thoracic spine": "tspine, dorsal spine",
    "lumbar spine": "lspine",
    "sacrum": "sspine, sacral spine, coccyx",
    "chest": "thorax, lung, heart",
    "skull": "cranium, neurocranium",
    "jaw": "mandible, maxilla, tmj",
    "sinus": "paranasal sinus",
    "face": "facial bones, orbit, nose, zygoma",
    "upper arm": "humerus",
    "forearm": "radius ulna",
    "finger": "thumb",
    "thigh": "femur",
    "knee": "patella",
    "lower leg": "calf, tibia, fibula, tibia fibula",
    "foot": "feet, calcaneus, heel",
    "shoulder": "scapula, ac joint",
    "arm": "upper limb, upper extremity, up exm",
    "leg": "lower limb, lower extremity, low exm",
    "extremity": "limb",
    "ap": "anteroposterior",
    "pa": "posteroanterior",
    "ll": "left lateral",
    "rl": "right lateral",
    "lateral": "lat",
    "oblique": "rlo, llo, rao, lao, rpo, lpo",
}
# What each name takes in.
_PARTS = {
    "head": "skull, face, jaw, sinus",
    "skull": "face, sinus",
    "neck": "cervical spine",
    "head and neck": "head, neck",
    "spine": "cervical spine, thoracic spine, lumbar spine, sacrum",
    "ctspine": "cervical spine, thoracic spine",
    "tlspine": "thoracic spine, lumbar spine",
    "lsspine": "lumbar spine, sacrum",
    "chest": "rib, sternum, clavicle",
    "pelvis": "hip, sacrum",
    "abdomen and pelvis": "abdomen, pelvis",
    "abdomen pelvis": "abdomen, pelvis",
    "chest abdomen": "chest, abdomen",
    "hand": "finger",
    "foot": "toe",
    "arm": "shoulder, upper arm, elbow, forearm, wrist, hand",
    "leg": "hip, thigh, knee, lower leg, ankle, foot",
    "extremity": "arm, leg",
    "musculoskeletal": "extremity, spine, pelvis",
    "breast": "",
    "frontal": "ap, pa, lld, rld",
    "lateral": "ll, rl",
}


def name_key(text: str) -> str:
    """`Lower leg`, `LOWERLEG` and `lower_legs` have one key."""
    key = re.sub(r"[\W_]", "", text.casefold()).removesuffix("s")
    return _usual_keys().get(key, key)


def is_known(text: str) -> bool:
    return name_key(text) in _members()


def can_agree(first: str, second: str) -> bool:
    """Whether the two name the same thing, or one takes in a part of the other."""
    return not _within(name_key(first)).isdisjoint(_within(name_key(second)))


def _within(key: str) -> set[str]:
    return {key}.union(*map(_within, _members().get(key, ())))


@cache
def _usual_keys() -> dict[str, str]:
    def plain(text: str) -> str:
        return text.replace(" ", "").removesuffix("s")

    return {plain(other): plain(name) for name, others in _SYNONYMS.items() for other in others.split(",")}


@cache
def _members() -> dict[str, list[str]]:
    wholes = {name_key(name): [name_key(p) for p in parts.split(",") if p] for name, parts in _PARTS.items()}
    names = [*_usual_keys().values(), *(part for parts in wholes.values() for part in parts)]
    return {name: [] for name in names} | wholes
