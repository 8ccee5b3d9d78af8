"""A hash of what an SR's tree says, which shows that the tree of a signed report was edited."""

import hashlib

from pydicom import Dataset

_TEXTS = ("ValueType", "CodeValue", "LongCodeValue", "CodeMeaning", "TextValue")
_NAMES = ("PersonName", "VerifyingObserverName")
_NUMBERS = ("NumericValue", "FloatingPointValue")


def tree_hash(document: Dataset) -> bytes:
    """Of the values, so that an archive may store the file in another transfer syntax."""
    digest = hashlib.sha256()
    for item in (*document.ContentSequence, *document.get("VerifyingObserverSequence", ())):
        for element in item.iterall():
            if element.keyword in _TEXTS + _NAMES:
                digest.update(f"{str(element.value).strip()}\n".encode())
            elif element.keyword in _NUMBERS:
                digest.update(f"{float(element.value)}\n".encode())
            elif element.keyword == "GraphicData":
                digest.update(f"{list(element.value)}\n".encode())
    return digest.digest()
