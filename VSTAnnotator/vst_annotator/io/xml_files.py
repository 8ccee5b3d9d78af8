"""Parsing XML that others wrote, without letting it read other files or grow without bound."""

from xml.etree import ElementTree
from xml.parsers import expat

_LONGEST_ENTITY = 200  # Characters. Ontology editors declare an entity for each namespace.


def parse_xml(content: bytes) -> ElementTree.Element:
    """The root element. Raises ValueError for broken XML, and for any entity but a short, plain text."""

    def check_doctype(_name: str, system_id: str | None, *_: object) -> None:
        if system_id:
            raise ValueError("its DOCTYPE refers to another file")

    def check_entity(name: str, is_parameter: bool, text: str | None, *_: object) -> None:
        if is_parameter or text is None or len(text) > _LONGEST_ENTITY or "&" in text or "<" in text:
            raise ValueError(f"its entity {name!r} could read another file, or grow without bound")

    def refuse_defaults(*_: object) -> None:
        raise ValueError("its DOCTYPE declares attributes, which could grow without bound")

    checker = expat.ParserCreate()
    checker.StartDoctypeDeclHandler = check_doctype
    checker.EntityDeclHandler = check_entity
    checker.AttlistDeclHandler = refuse_defaults
    try:
        checker.Parse(content, True)
        return ElementTree.fromstring(content)
    except (expat.ExpatError, ElementTree.ParseError, LookupError) as error:
        raise ValueError(str(error)) from error
