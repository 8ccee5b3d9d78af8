"""What a segment's code or name says that it is."""

import re
import unicodedata
from functools import lru_cache

from vst_annotator.case.case import COUINAUD_ROLES, Role
from vst_annotator.case.segments import Segment

_ROLE_BY_CODE = {
    "10200004": Role.LIVER,
    "28231008": Role.GALLBLADDER,
    "71133005": Role.SEGMENT_1,
    "32764006": Role.PORTAL_VEIN,
    "8993003": Role.HEPATIC_VEIN,
    "64131007": Role.INFERIOR_VENA_CAVA,
    "76015000": Role.HEPATIC_ARTERY,
}
_ALTERED_STRUCTURE = {"49755003", "M-01000"}
ANATOMY = "123037004"
_NO_LESION = {ANATOMY, "91723000", "T-D000A", "260787004", "A-00004"}  # Anatomy, and physical objects.


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(words.split())})(e?s)?\b")


_LESION = _any_of(
    r"lesion lasion laesion lesione tumou?r tumeur tumore mass nodule cyst metastas[ie]s mets? neoplasm "
    r"cancer \w*carcinoma hcc ha?emangioma adenoma fnh abscess gtv[pn]?"
)
_LIVER = _any_of("liver hepatic leber foie higado fegato")
_HEDGE = _any_of("without with non no not minus and plus peri excluding including")
_MARGIN = _any_of("ptv ctv itv")
# TotalSegmentator's classes, and the usual structures of a radiotherapy plan.
_OTHER = _any_of(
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
_VESSELS = (
    (r"\bleft\b.*\bportal\b|\bportal\b.*\bleft\b|\blpv\b", Role.LEFT_PORTAL_VEIN),
    (r"\bright\b.*\bportal\b|\bportal\b.*\bright\b|\brpv\b", Role.RIGHT_PORTAL_VEIN),
    (r"\bportal ?(veins?|venous system|tree)\b|\bvena portae?\b|^portal$|\bmpv\b", Role.PORTAL_VEIN),
    (r"\bleft hepatic vein|\bhepatic vein left\b|\blhv\b", Role.LEFT_HEPATIC_VEIN),
    (r"\bmiddle hepatic vein|\bhepatic vein middle\b|\bmhv\b", Role.MIDDLE_HEPATIC_VEIN),
    (r"\bright hepatic vein|\bhepatic vein right\b|\brhv\b", Role.RIGHT_HEPATIC_VEIN),
    (r"\b(hepatic|liver) ?veins?\b|^hepatic$", Role.HEPATIC_VEIN),
    (r"\b(hepatic|liver) ?arter(y|ies)\b", Role.HEPATIC_ARTERY),
    (r"\bivc\b|(?<!superior )\bvena ?cava\b(?! superior)|\bpostcava\b", Role.INFERIOR_VENA_CAVA),
    (r"\bgall ?bladder\b", Role.GALLBLADDER),
)
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii")
# "Segment 2" alone is Slicer's name for any second segment, so a digit needs the liver beside it.
_COUINAUD = re.compile(
    r"\b(?:(?:(?:liver|hepatic) seg(?:ment)?|couinaud(?: seg(?:ment)?)?) 0?([1-8])"
    r"|(?:seg(?:ment)?|couinaud) (iv|i{1,3}|vi{0,3})[ab]?)\b"
)


@lru_cache(maxsize=1024)
def words_of(text: str) -> str:
    """Lower-case words without accents, parted at punctuation, digits and camelCase."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower()))


@lru_cache(maxsize=1024)
def role_of_name(name: str) -> Role | None:
    words = words_of(name)
    if lesion := _LESION.search(words):
        if hedge := _HEDGE.search(words, 0, lesion.start()):  # As in "liver with tumours".
            return Role.LIVER if _LIVER.search(words, 0, hedge.start()) else None
        return None if _MARGIN.search(words) else Role.LESION
    if found := _COUINAUD.search(words):
        return COUINAUD_ROLES[int(found[1]) - 1 if found[1] else _NUMERALS.index(found[2])]
    if "caudate lobe" in words:
        return Role.SEGMENT_1
    for pattern, role in _VESSELS:
        if re.search(pattern, words):
            return role
    if _OTHER.search(words) or words in _OTHER_IF_ALONE:
        return Role.IGNORE
    if re.search(r"\b(hepatic|liver)?vessels?\b", words):
        return Role.VESSELS
    if (liver := _LIVER.search(words)) and not _HEDGE.search(words, 0, liver.start()):
        # A part of the liver must not pass for the whole of it.
        return Role.IGNORE if re.search(r"\b(lobe|remnant|left|right|segment)\b", words) else Role.LIVER
    return None


def role_of_file_name(stem: str) -> Role | None:
    """The last part that says anything decides, so `hcc_007_liver` is a liver."""
    parts = re.split(r"(?<!segment_)\d{2,}", stem)
    return next(filter(None, map(role_of_name, reversed(parts))), None)


def recognised_role(segment: Segment) -> Role | None:
    """The role that a segment's terminology code, ID or name gives it, in that order."""
    terminology = segment.terminology
    if terminology.category in _ALTERED_STRUCTURE:
        return Role.LESION
    by_code = _ROLE_BY_CODE.get(terminology.type) or role_of_name(terminology.meaning)
    if by_code is Role.VESSELS and is_elsewhere(terminology.site):
        return Role.IGNORE
    role = by_code or role_of_name(segment.id) or role_of_name(segment.name)
    return role or (Role.IGNORE if terminology.category in _NO_LESION else None)


def is_elsewhere(name: str) -> bool:
    """Whether a name starts with another organ, as `kidney_cyst_left` does."""
    organs = r"kidney|renal|lung|pulmonary|spleen|splenic|pancrea\w+|adrenal|brain|bone|breast|prostate"
    words = words_of(name)
    return bool(re.match(rf"(left |right )?({organs})s?\b", words)) and not _LIVER.search(words)
