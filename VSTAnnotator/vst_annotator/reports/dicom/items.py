"""Items of a sequence, such as an SR's content items, already encoded.

Seventy lesions make a tree of 50,000 elements, few of which differ. As pydicom's objects they take seconds
to build and to write, so pydicom encodes each distinct element once, and the tree is joined from bytes.
"""

import struct
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from highdicom import sr
from pydicom import DataElement, Dataset
from pydicom.charset import convert_encodings
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import RawDataElement
from pydicom.filebase import DicomBytesIO
from pydicom.filewriter import correct_ambiguous_vr, write_data_element
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.tag import BaseTag, ItemTag, Tag

from vst_annotator.reports.dicom.strings import CHARACTER_SET, long_text, person_name

_ENCODINGS = convert_encodings(CHARACTER_SET)


def content_item(kind: str, concept: Code, relationship: str, children: bytes = b"", **value: Any) -> bytes:
    """`value` holds attributes by keyword; that of a sequence is its items, joined."""
    return item(
        RelationshipType=relationship,
        ValueType=kind,
        ConceptNameCodeSequence=_code(*concept),
        **({"ContentSequence": children} if children else {}),
        **value,
    )


def text_item(concept: Code, text: str, relationship: str = "CONTAINS") -> bytes:
    return content_item("TEXT", concept, relationship, TextValue=long_text(text) or "-")


def code_item(concept: Code, value: Code, relationship: str = "CONTAINS", children: bytes = b"") -> bytes:
    return content_item("CODE", concept, relationship, children, ConceptCodeSequence=_code(*value))


def number_item(concept: Code, number: float, unit: Code, children: bytes) -> bytes:
    digits = f"{number:.7g}"
    value = item(
        MeasurementUnitsCodeSequence=_code(*unit), FloatingPointValue=float(digits), NumericValue=digits
    )
    return content_item("NUM", concept, "CONTAINS", children, MeasuredValueSequence=value)


def reader_item(reader: str) -> bytes:
    """It makes the reader the observer of the item that it stands under."""
    return content_item(
        "PNAME", codes.DCM.PersonObserverName, "HAS OBS CONTEXT", PersonName=person_name(reader)
    )


def container(concept: Code, children: bytes, **attributes: Any) -> bytes:
    """Nothing if it would be empty."""
    if not children:
        return b""
    return content_item(
        "CONTAINER", concept, "CONTAINS", children, ContinuityOfContent="SEPARATE", **attributes
    )


def item(**attributes: Any) -> bytes:
    return _item((*_entry(keyword), value) for keyword, value in attributes.items())


def encoded(*datasets: Dataset) -> bytes:
    """Items that pydicom or highdicom has built."""
    items = (_item((element.tag, element.VR, _hashable(element)) for element in one) for one in datasets)
    return b"".join(items)


def set_sequence(document: Dataset, keyword: str, items: bytes) -> None:
    """The last change to `document`. pydicom copies the bytes out if it takes them to be in its encoding."""
    tag, _ = _entry(keyword)
    document.pop(tag, None)
    correct_ambiguous_vr(document, is_little_endian=True)
    document[tag] = _sequence(tag, items)
    document.set_original_encoding(is_implicit_vr=False, is_little_endian=True, character_encoding=_ENCODINGS)


def _hashable(element: DataElement) -> Any:
    if element.VR == "SQ":
        return encoded(*element.value)
    return tuple(element.value) if element.VM > 1 else element.value


def _item(elements: Iterable[tuple[int, str, Any]]) -> bytes:
    """From each element's tag, VR and value, which DICOM wants in the order of the tags."""
    in_order = sorted((int(tag), vr, value) for tag, vr, value in elements)
    body = b"".join(_element(*element) for element in in_order)
    return struct.pack("<HHL", ItemTag.group, ItemTag.element, len(body)) + body


@cache
def _entry(keyword: str) -> tuple[BaseTag, str]:
    return Tag(keyword), dictionary_VR(keyword)


@lru_cache(maxsize=4096)
def _code(value: str, scheme: str, meaning: str, version: str | None) -> bytes:
    """By its parts, as codes that differ only in their meaning compare equal."""
    return encoded(sr.CodedConcept(value, scheme, meaning, version))


@lru_cache(maxsize=1024)
def _element(tag: int, vr: str, value: Any) -> bytes:
    stream = DicomBytesIO()
    stream.is_implicit_VR, stream.is_little_endian = False, True
    value = list(value) if isinstance(value, tuple) else value
    element = _sequence(tag, value) if vr == "SQ" else DataElement(tag, vr, value)
    write_data_element(stream, element, _ENCODINGS)
    return stream.getvalue()


def _sequence(tag: int, items: bytes) -> RawDataElement:
    return RawDataElement(
        BaseTag(tag), "SQ", len(items), items, 0, is_implicit_VR=False, is_little_endian=True
    )
