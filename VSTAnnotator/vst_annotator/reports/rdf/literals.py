"""Plain values as literals, and back, with nothing lost in any of the three syntaxes."""

import base64
import math
import re
from datetime import date, datetime
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

import msgspec

from vst_annotator.errors import OutputError
from vst_annotator.packs.vocabulary import Code
from vst_annotator.reports.rdf.names import VST, XSD, Typed

_ESCAPED, _JSON, _CODE = f"{VST}escapedText", f"{VST}json", f"{VST}codeText"
BOOLEAN, INTEGER, DOUBLE = f"{XSD}boolean", f"{XSD}integer", f"{XSD}double"
_NOT_XML = "\x00-\x08\x0b-\x1f\ufffe\uffff"  # XML cannot hold these, or, like "\r", changes them.
_NEEDS_ESCAPING, _IN_TEXT, _IN_CODE = (re.compile(f"[{also}{_NOT_XML}]") for also in ("", "%", "%:"))


def literal(value: Any) -> Typed:
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, bool):
        return Typed("true" if value else "false", BOOLEAN)
    if isinstance(value, int):
        return Typed(str(value), INTEGER)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise OutputError(f"A report cannot hold the number {value}.")
        return Typed(repr(float(value)), DOUBLE)
    if isinstance(value, datetime):
        return Typed(value.isoformat(), f"{XSD}dateTime")
    if isinstance(value, date):
        return Typed(value.isoformat(), f"{XSD}date")
    if isinstance(value, bytes):
        return Typed(base64.b64encode(value).decode(), f"{XSD}base64Binary")
    if isinstance(value, Code):
        parts = _escape(value.scheme, _IN_CODE), _escape(value.value, _IN_CODE), _escape(value.meaning)
        return Typed(":".join(parts), _CODE)
    return json_literal(value)


@lru_cache(maxsize=1024)
def _text(value: str) -> Typed:
    return Typed(_escape(value), _ESCAPED) if _NEEDS_ESCAPING.search(value) else Typed(str(value))


def json_literal(value: Any) -> Typed:
    """For what has no datatype of its own, such as a point's three coordinates."""
    text = msgspec.json.encode(value).decode()
    return Typed(_NEEDS_ESCAPING.sub(lambda found: f"\\u{ord(found[0]):04x}", text), _JSON)


def plain(node: Typed) -> Any:
    """The value as JSON would hold it. A malformed literal raises ValueError."""
    text, datatype = node
    if datatype == BOOLEAN:
        return {"true": True, "1": True, "false": False, "0": False}.get(text, text)
    if datatype == INTEGER:
        return int(text)
    if datatype in (DOUBLE, f"{XSD}decimal", f"{XSD}float"):
        return msgspec.json.decode(repr(float(text)))  # Refuses NaN and infinity, as JSON does.
    if datatype == _CODE:
        return dict(zip(("scheme", "value", "meaning"), map(unquote, text.split(":", 2)), strict=True))
    if datatype == _JSON:
        return msgspec.json.decode(text)
    return unquote(text) if datatype == _ESCAPED else text


def _escape(text: str, unsafe: re.Pattern[str] = _IN_TEXT) -> str:
    return unsafe.sub(lambda found: quote(found[0]), text)
