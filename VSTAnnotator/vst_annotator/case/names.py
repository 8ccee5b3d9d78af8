"""What a segment's code or name says that it is, for a pack of a given organ."""

import re
import unicodedata
from functools import lru_cache

from vst_annotator.case.organ_type import IGNORE, LESION, VESSELS, OrganType, known_organs
from vst_annotator.case.segments import Segment, Terminology
from vst_annotator.registry import ORGANS

# SNOMED CT categories.
_ALTERED_STRUCTURE = {"49755003", "M-01000"}
ANATOMY = "123037004"
_NO_LESION = {ANATOMY, "91723000", "T-D000A", "260787004", "A-00004"}  # Anatomy, and physical objects.


@lru_cache(maxsize=256)
def _pattern(*names: str) -> re.Pattern[str]:
    """Finds any of the names as whole words, also in the plural."""
    return re.compile(rf"\b({'|'.join(names)})(e?s)?\b")


def _any_of(words: str) -> re.Pattern[str]:
    return _pattern(*words.split())


_LESION = _any_of(
    r"lesion lasion laesion lesione tumou?r tumeur tumore mass nodule cyst metastas[ie]s mets? neoplasm "
    r"cancer \w*carcinoma hcc ha?emangioma adenoma fnh abscess i?gtv[pn]?"
)
_HEDGE = _any_of("without w.o with non no not minus and plus peri sub excluding including")
_SUBTRACTION = _any_of("without w.o minus sub excluding")
# Radiotherapy's standard names (AAPM TG-263) subtract with a dash: "Lungs-GTV" holds no tumour.
_MINUS_TARGET = re.compile(r"\s*[-−–]\s*(?=i?gtv)", re.IGNORECASE)
_MARGIN = _any_of("ptv ctv itv")
# A planning aid that was grown from the tumour, as "GTV+5", "GTV_5mm" and "zRing_GTV" are.
_GROWN_TARGET = re.compile(r"gtv.*(\+ ?\d|\d ?[mc]m|[\W_](ring|margin|expan))|^z?ring.*gtv", re.IGNORECASE)
_VESSEL = _any_of("vessel")
_PART = re.compile(r"\b(lobe|remnant|segment)\b")
_CASE_NUMBER = re.compile(r"\d{3,}")
_SIDE = re.compile(r"\b(left|right)\b")
# TotalSegmentator's classes, and the usual structures of a radiotherapy plan.
_OTHER_ANATOMY = _any_of(
    r"spleen splenic kidney renal adrenal pancreas pancreatic stomach o?esophagus duodenum bowel colon "
    r"intestine rectum bladder prostate uterus ovary ureter lung pulmonary pleural? trachea bronch\w+ "
    r"airway heart atrial atrium ventricle myocardium pericardi\w+ coronary aorta aortic iliac carotid "
    r"subclavian brachiocephalic mesenteric celiac svc superior.vena.cava thyroid brain brainstem skull "
    r"spinal spine cord vertebrae? intervertebral sacrum rib sternum costal cartilage humerus scapula "
    r"clavicula clavicle femur femoral hip pelvis bone muscle gluteus autochthon iliopsoas psoas skin body "
    r"torso trunk extremities breast duct biliary diaphragm couch ptv ctv itv isocent\w+ gland artery vein "
    r"nerve thymus effusion implant mandible maxilla tibia fibula patella ulna (meta)?[ct]ar[ps]al "
    r"phalanges larynx \w*pharynx eye tongue mediastinum cavity subcutaneous intermuscular visceral"
)
_OTHER_IF_ALONE = ("radius", "face", "table", "background", "external")  # Everyday words too.
# What a plain anatomical name may hold beside the anatomy, as in "lung_upper_lobe_left" and "rib_left_3".
_NUMBERED_BONES = ("rib", "rib left", "rib right", "vertebrae? [ctls]")
_QUALIFIER = _any_of(
    "left right l r upper middle lower superior inferior common small whole lobe and of vena vessel urinary "
    "maximus medius minimus appendage canal parenchyma fat skeletal disc trunc feet hand wall arteries"
)


@lru_cache(maxsize=1024)
def words_of(text: str) -> str:
    """Lower-case words without accents, parted at punctuation, digits and camelCase."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower()))


@lru_cache(maxsize=1024)
def role_of_name(name: str, organ: OrganType) -> str | None:
    """None if the name says nothing. What only another built-in organ has a role for is ignored."""
    if _GROWN_TARGET.search(name):
        return IGNORE
    words = words_of(_MINUS_TARGET.sub(" minus ", name))
    if role := _role_of_words(words, organ):
        return role
    return IGNORE if any(_role_of_words(words, other) for other in ORGANS.values()) else None


def role_of_file_name(stem: str, organ: OrganType) -> str | None:
    """The last part that says anything decides, so `tumor_007_kidney` is a kidney."""
    # The files of a cohort differ in their cases' numbers, which say nothing. One answer serves them all.
    return _role_of_file_name(_CASE_NUMBER.sub("000", stem), organ)


@lru_cache(maxsize=1024)
def _role_of_file_name(stem: str, organ: OrganType) -> str | None:
    parts = [stem] if is_plain_anatomy(stem, organ) else _parts_between_numbers(stem, organ)
    return next(filter(None, (role_of_name(part, organ) for part in reversed(parts))), None)


@lru_cache(maxsize=1024)
def is_plain_anatomy(name: str, organ: OrganType) -> bool:
    """Whether a name is just that of anatomy, as TotalSegmentator's are. Any other only hints at a role."""
    numbered = "|".join((*_NUMBERED_BONES, *_part_words(organ)))
    words = re.sub(rf"\b({numbered}) \d\d?( [ab])?\b", "", words_of(name))
    for each in (organ, *ORGANS.values()):
        for role in each.structures:
            for pattern in _structure_names(role, each):
                words = _pattern(pattern).sub("", words)
    for anatomy in (*map(_organ_pattern, (organ, *ORGANS.values())), _OTHER_ANATOMY, _QUALIFIER):
        words = anatomy.sub("", words)
    return words.strip() in ("", *_OTHER_IF_ALONE)


def is_case_name(name: str, organ: OrganType) -> bool:
    """Whether a number follows the anatomy, as where a data set numbers its cases: `lung1_label`."""
    *numbered, last = _parts_between_numbers(name, organ)
    return any(role_of_name(part, organ) for part in numbered) and not role_of_name(last, organ)


def _parts_between_numbers(name: str, organ: OrganType) -> list[str]:
    """The number of an organ's part, as in `segment_4`, belongs to its name."""
    after_no_part = "".join(f"(?<!{re.escape(word)}[_ ])" for word in _part_words(organ))
    return re.split(rf"(?i){after_no_part}(?<!\d)\d+", name)


def _part_words(organ: OrganType) -> list[str]:
    """What an organ's numbered parts are called."""
    return ["segment", "seg", *(word for each in (organ, *ORGANS.values()) for word in each.part_files)]


def role_of_part_label(stem: str, label: float | None, organ: OrganType) -> str | None:
    """The role of a label in a file that is named for holding an organ's numbered parts."""
    words = words_of(stem)
    for each in (organ, *ORGANS.values()):
        parts = dict(enumerate(each.part_roles, 1))
        if label in parts and any(name in words for name in each.part_files):
            return parts[int(label or 0)] if each is organ else IGNORE
    return None


def recognised_role(segment: Segment, organ: OrganType) -> str | None:
    """The role that a segment's terminology code, ID or name gives it, in that order."""
    terminology = segment.terminology
    by_code = coded_role(terminology, organ)
    if by_code == VESSELS and names_other_organ(terminology.site, organ):
        return IGNORE
    role = by_code or role_of_name(segment.id, organ) or role_of_name(segment.name, organ)
    return role or (IGNORE if terminology.category in _NO_LESION else None)


def coded_role(terminology: Terminology, organ: OrganType) -> str | None:
    if terminology.category in _ALTERED_STRUCTURE:
        return LESION
    return _role_of_code(terminology.type, organ) or role_of_name(terminology.meaning, organ)


def disagreement(segment: Segment, organ: OrganType) -> str:
    """How a segment's name contradicts its code or its ID, if that decides a lesion or the organ.

    A code is often picked for its colour, and an ID outlives a change of name.
    """
    by_name = role_of_name(segment.name, organ)
    if by_name == LESION and _may_be_rest_of_organ(segment, organ):
        return "may be the organ without its lesion"
    if by_code := coded_role(segment.terminology, organ):
        other, source = by_code, f'is coded as "{segment.terminology.meaning}"'
    else:
        other, source = role_of_name(segment.id, organ) or "", f'has the ID "{segment.id}"'
    if not by_name or not other or by_name == other:
        return ""
    claim = f"{source}, which its name contradicts"
    if by_name == LESION:
        # "Tumour + 5 mm" may well be a planning margin, where a bare "GTV" is not.
        is_margin = _MARGIN.search(words_of(segment.terminology.meaning))
        is_bare = not _LESION.sub("", words_of(segment.name)).strip(" 0123456789")
        return claim if is_bare or not is_margin else ""
    if by_name == organ.name:
        # A lesion may be named for its site, as in "kidney 2" or "kidney hilum".
        is_whole_organ = is_plain_anatomy(segment.name, organ) or _MINUS_TARGET.search(segment.name)
        return claim if is_whole_organ else ""
    # A part of the organ, such as its remnant after surgery, is often coded as the organ.
    is_other_anatomy = by_name == IGNORE and not names_organ(segment.name, organ)
    return claim if other == organ.name and is_other_anatomy else ""


def _may_be_rest_of_organ(segment: Segment, organ: OrganType) -> bool:
    """The dash of "Kidney-Tumor" may be a minus, if the segment is typed as anatomy or is an organ's size."""
    before_dash, *after_dash = re.split("[-−–]", segment.name)
    if not after_dash or role_of_name(before_dash, organ) != organ.name:
        return False
    return segment.terminology.category == ANATOMY or segment.is_of_organ_size


def names_organ(name: str, organ: OrganType) -> bool:
    return bool(_organ_pattern(organ).search(words_of(name)))


def names_other_organ(name: str, organ: OrganType) -> bool:
    """Whether a name starts with another organ, as `kidney_cyst_left` may, and leaves this one unnamed."""
    words = words_of(name).removeprefix("left ").removeprefix("right ")
    return any(_organ_pattern(other).match(words) for other in known_organs()) and not names_organ(
        name, organ
    )


def _organ_pattern(organ: OrganType) -> re.Pattern[str]:
    return _pattern(organ.words, *organ.names)


def _role_of_code(code: str, organ: OrganType) -> str | None:
    roles = {organ.code: organ.name} | {each.code: role for role, each in organ.structures.items()}
    return roles.get(code) if code else None


@lru_cache(maxsize=1024)
def _role_of_words(words: str, organ: OrganType) -> str | None:
    organ_word = _organ_pattern(organ)
    if lesion := _LESION.search(words):
        if hedge := _HEDGE.search(words, 0, lesion.start()):  # As in "kidney with tumours".
            if organ_word.search(words, 0, hedge.start()):
                return organ.name
            is_rest_of_anatomy = _SUBTRACTION.match(hedge[0]) and _OTHER_ANATOMY.search(
                words, 0, hedge.start()
            )
            return IGNORE if is_rest_of_anatomy else None
        return None if _MARGIN.search(words) else LESION
    if role := _structure_role(words, organ):
        return role
    if _OTHER_ANATOMY.search(organ_word.sub("", words)) or words in _OTHER_IF_ALONE:
        return IGNORE
    if _VESSEL.search(words):
        return VESSELS if VESSELS in organ.structures else IGNORE
    if (named := organ_word.search(words)) and not _HEDGE.search(words, 0, named.start()):
        # A part of the organ must not pass for the whole of it.
        is_part = _PART.search(words) or (_SIDE.search(words) and not organ.paired)
        return IGNORE if is_part else organ.name
    return None


def _structure_role(words: str, organ: OrganType) -> str | None:
    """The structure with the longest name in `words`, so "left renal vein" outranks "renal vein"."""
    lengths = {}
    for role in organ.structures:
        if found := [
            match for name in _structure_names(role, organ) if (match := _pattern(name).search(words))
        ]:
            lengths[role] = max(len(match[0]) for match in found)
    return max(lengths, key=lengths.__getitem__, default=None)


def _structure_names(role: str, organ: OrganType) -> tuple[str, ...]:
    # A bare "vessels" waits until other anatomy is ruled out: they may be another organ's.
    return organ.structures[role].names or (() if role == VESSELS else (role.replace("_", " "),))
