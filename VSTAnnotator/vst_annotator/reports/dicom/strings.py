"""Users' text and our terms, within what DICOM's value representations allow."""

import hashlib
import re

from pydicom.sr.coding import Code

from vst_annotator.packs import vocabulary
from vst_annotator.registry import ONTOLOGIES
from vst_annotator.reports.codes import value_codes

OWN_SCHEME = "99VSTA"
CHARACTER_SET = "ISO_IR 192"
_SCHEMES = ("RADLEX", "SCT", "DCM")  # In order of preference.
_UNITS = {
    "": ("1", "no units"),
    "mm": ("mm", "millimeter"),
    "cm": ("cm", "centimeter"),
    "ml": ("ml", "milliliter"),
    "hu": ("[hnsf'U]", "Hounsfield unit"),
    "%": ("%", "percent"),
    "deg": ("deg", "degree"),
}


def long_text(text: str) -> str:
    """For UT, which allows all but control characters."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]+", " ", text).strip()


def short_text(text: str) -> str:
    """For LO: at most 64 bytes, and no backslash, which would start another value."""
    encoded = long_text(text).replace("\\", "/").encode()
    return encoded.decode() if len(encoded) <= 64 else encoded[:61].decode(errors="ignore") + "..."


def person_name(name: str) -> str:
    """For PN, where ^ and = part the name's components."""
    return short_text(re.sub(r"[\^=]", " ", name)) or "Unnamed"


def own_code(key: str, meaning: str) -> Code:
    """A code of our private scheme. A key that does not fit a code value is hashed."""
    fits = re.fullmatch(r"[A-Za-z0-9_.=-]{1,16}", key)
    value = key if fits else hashlib.sha256(key.encode()).hexdigest()[:16]
    return Code(value, OWN_SCHEME, short_text(meaning) or value)


def own_value(words: str) -> Code:
    """A code for one of our own words, such as a status."""
    return own_code(words.replace(" ", "_"), words)


def unit_code(unit: str) -> Code:
    """In UCUM. A unit that we do not know is written as an annotation, which converts to no other."""
    annotation = "{" + re.sub(r"[^\w/%.-]", "_", unit, flags=re.ASCII)[:14] + "}"
    value, meaning = _UNITS.get(unit.casefold(), (annotation, short_text(unit) or annotation))
    return Code(value, "UCUM", meaning)


def term_code(term: vocabulary.Term, terms: dict[str, vocabulary.Term]) -> Code:
    others = [code for other in terms.values() if other.name != term.name for code in other.codes]
    return _public_code(term.codes, others, term.label) or own_code(term.name, term.label)


def value_code(term: vocabulary.Term, name: str) -> Code:
    own = [code for value in term.values if value.name == name for code in value_codes(term, value)]
    others = [code for value in term.values if value.name != name for code in value.codes]
    return _public_code(tuple(own), others, name) or own_code(f"{term.name}={name}", name)


def _public_code(
    codes: tuple[vocabulary.Code, ...], others: list[vocabulary.Code], label: str
) -> Code | None:
    """The preferred code that tells this concept from the others."""
    taken = {(code.scheme, code.value) for code in others}
    usable = [code for code in codes if (code.scheme, code.value) not in taken and _fits_dicom(code)]
    if not usable:
        return None
    best = min(usable, key=_preference)
    return Code(best.value, best.scheme, short_text(best.meaning or label) or best.value)


def _fits_dicom(code: vocabulary.Code) -> bool:
    """An organ's ontology is no DICOM scheme, and a user's code may be too long for its attributes."""
    fits = re.fullmatch(r"[\w-]{1,16} [\w.-]{1,64}", f"{code.scheme} {code.value}", re.ASCII)
    return bool(fits) and code.scheme not in ONTOLOGIES


def _preference(code: vocabulary.Code) -> int:
    return _SCHEMES.index(code.scheme) if code.scheme in _SCHEMES else len(_SCHEMES)
