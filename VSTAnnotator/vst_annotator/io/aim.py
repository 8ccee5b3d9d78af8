"""Reading AIM 4 (Annotation and Image Markup), as XML or in the JSON form that ePAD writes."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.io.xml_files import parse_xml

SUFFIXES = (".xml", ".json")
MOST_BYTES = 2**26
_ROOT = "ImageAnnotationCollection"
# How a file begins. The root of AIM 3 is known too, so that such a file is refused and not passed over.
_SIGN = re.compile(rb'^\W*ImageAnnotationCollection"|<(\w+:)?ImageAnnotation(Collection|\s)')
# The entities that hold an answer, each with its characteristics, which hold further answers.
_ENTITIES = {
    "ImagingPhysicalEntity": "ImagingPhysicalEntityCharacteristic",
    "ImagingObservationEntity": "ImagingObservationCharacteristic",
    "InferenceEntity": "",
}

Node = dict[str, Any]  # An element's attributes and children by name, as in the JSON form.


@dataclass(frozen=True)
class CodedAnswer:
    question: str  # As the template labels it.
    scheme: str
    code: str
    meaning: str


@dataclass(frozen=True)
class Shape:
    kind: str  # Point, MultiPoint (a line), Circle, Ellipse, Polyline or Spline.
    image_uid: str
    frame: int  # From 1.
    points: tuple[tuple[float, float], ...]  # (row, column), with the first pixel's centre at 0.
    included: bool = True  # False: a hole.


@dataclass(frozen=True)
class Annotation:
    """What one reader marked and said of one lesion."""

    uid: str
    name: str
    reader: str
    patient_id: str
    template: str
    answers: tuple[CodedAnswer, ...]
    shapes: tuple[Shape, ...]
    segments: tuple[tuple[str, int], ...]  # The UID of a DICOM SEG, and a segment's number in it.
    image_uids: tuple[str, ...]


def aim_files(sources: Iterable[Path]) -> Iterator[Path]:
    """The annotations among the sources, and in or below those that are folders."""
    files = (file for path in sources for file in (sorted(path.rglob("*")) if path.is_dir() else [path]))
    return (file for file in files if not file.name.startswith(".") and is_aim(file))


def is_aim(path: Path) -> bool:
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return bool(_SIGN.search(file.read(4096).replace(b"\0", b"")))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def read_aim(path: Path) -> list[Annotation]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ValueError(f"it has over {MOST_BYTES >> 20} MB")
        content = path.read_bytes()
        if path.suffix.lower() == ".json":
            documents = json.loads(content)
        else:
            root = parse_xml(content)
            documents = {_local(root.tag): _node(root)}
        collections = [collection for one in _listed(documents) for collection in _all(one, _ROOT)]
        if not collections:
            raise ValueError("it is not AIM of version 4")
        return [
            _annotation(collection, node)
            for collection in collections
            for node in _all(collection, "imageAnnotations", "ImageAnnotation")
        ]
    except (OSError, ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"Cannot read the annotation {path}: {error}.") from error


def _annotation(collection: Node, node: Node) -> Annotation:
    shapes = tuple(map(_shape, _members(node, "MarkupEntity", "twoDimensionSpatialCoordinateCollection")))
    segmentations = _members(node, "SegmentationEntity")
    references = _members(node, "ImageReferenceEntity")
    images = [
        one for each in references for one in _all(each, "imageStudy", "imageSeries", "imageCollection")
    ]
    uids = [
        *(shape.image_uid for shape in shapes),
        *(_text(one, "referencedSopInstanceUid", "root") for one in segmentations),
        *(_text(one, "sopInstanceUid", "root") for each in images for one in _all(each, "Image")),
    ]
    return Annotation(
        uid=_text(node, "uniqueIdentifier", "root"),
        name=_text(node, "name", "value").partition("~")[0],  # ePAD appends display settings to it.
        reader=_text(collection, "user", "loginName", "value") or _text(collection, "user", "name", "value"),
        patient_id=_text(collection, "person", "id", "value"),
        template=_text(node, "typeCode", "code"),
        answers=tuple(_answers(node)),
        shapes=shapes,
        segments=tuple(
            (_text(one, "sopInstanceUid", "root"), int(_text(one, "segmentNumber", "value") or 1))
            for one in segmentations
        ),
        image_uids=tuple(filter(None, uids)),
    )


def _answers(node: Node) -> list[CodedAnswer]:
    answers = []
    for kind, characteristic_kind in _ENTITIES.items():
        for entity in _members(node, kind):
            if _is_false(entity, "isPresent"):
                continue
            for item in (entity, *_members(entity, characteristic_kind)):
                question = _text(item, "label", "value") or _meaning(_first(item, "questionTypeCode"))
                answers += [
                    CodedAnswer(question, _text(code, "codeSystemName"), _text(code, "code"), _meaning(code))
                    for code in _all(item, "typeCode")
                ]
    return answers


def _meaning(code: Node) -> str:
    """Older ePAD put the meaning in `codeSystem`."""
    return _text(code, "displayName", "value") or _text(code, "codeSystem") or _text(code, "code")


def _shape(node: Node) -> Shape:
    coordinates = _members(node, "TwoDimensionSpatialCoordinate")
    coordinates.sort(key=lambda one: int(_text(one, "coordinateIndex", "value") or 0))
    # As in DICOM, (0, 0) is the first pixel's corner.
    points = np.array([[float(_text(one, axis, "value")) for axis in "yx"] for one in coordinates]) - 0.5
    if not (points.size and np.isfinite(points).all()):
        raise ValueError("a shape has no valid coordinates")
    return Shape(
        kind=_text(node, "type").rpartition("TwoDimension")[2],
        image_uid=_text(node, "imageReferenceUid", "root"),
        frame=max(int(_text(node, "referencedFrameNumber", "value") or 1), 1),
        points=tuple((row, column) for row, column in points.tolist()),
        included=not _is_false(node, "includeFlag"),
    )


def _members(node: Node, kind: str, having: str = "") -> list[Node]:
    """AIM keeps each `Thing` in a `thingCollection`. `having` picks those with such a child."""
    members = _all(node, f"{kind[:1].lower()}{kind[1:]}Collection", kind)
    return [member for member in members if not having or _all(member, having)]


def _is_false(node: Node, name: str) -> bool:
    return _text(node, name, "value").lower() in ("false", "0")


def _all(node: Node, *path: str) -> list[Any]:
    """All that lies at the end of a path of names, whatever their prefixes."""
    found: list[Any] = [node]
    for name in path:
        children = (child for parent in found for key, child in parent.items() if _local(key) == name)
        found = [item for child in children for item in _listed(child) if item is not None]
    return found


def _first(node: Node, name: str) -> Node:
    return next(iter(_all(node, name)), {})


def _text(node: Node, *path: str) -> str:
    return " ".join(str(next(iter(_all(node, *path)), "")).split())


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _local(name: str) -> str:
    return name.rpartition("}")[2].rpartition(":")[2]


def _node(element: Element) -> Node:
    node: Node = {}
    for child in element:
        node.setdefault(child.tag, []).append(_node(child))
    return node | element.attrib
