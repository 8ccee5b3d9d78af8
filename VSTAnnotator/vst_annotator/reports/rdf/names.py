"""Namespaces, and how a user's text becomes part of an IRI."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from vst_annotator.packs.vocabulary import Code
from vst_annotator.registry import NAMESPACES


class Typed(NamedTuple):
    """A literal. Its datatype is an IRI, or empty for a string."""

    text: str
    datatype: str = ""


Node = str | Typed  # A str is an IRI.
Triple = tuple[str, str, Node]
Triples = Iterator[Triple]

URN = "urn:vstannotator:"
VST = f"{URN}schema:"
TERM = f"{URN}term:"
VALUE = f"{URN}value:"
RADLEX = "http://www.radlex.org/RID/"
FORMER_RADLEX = "http://radlex.org/RID/"  # In older copies of RadLex, and in stores of format 2.
SNOMED = "http://snomed.info/id/"
PROV = "http://www.w3.org/ns/prov#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
XSD = "http://www.w3.org/2001/XMLSchema#"
IRI_SCHEME = "IRI"  # Of a code from a user's ontology, whose value is its IRI, percent-encoded.
TYPE = f"{RDF}type"

PREFIXES = {
    "vst": VST,
    "term": TERM,
    "value": VALUE,
    "feature": f"{URN}feature:",
    "maskHash": f"{URN}maskHash:",
    "phaseHash": f"{URN}phaseHash:",
    **NAMESPACES,
    "radlex": RADLEX,
    "sct": SNOMED,
    "prov": PROV,
    "rdf": RDF,
    "rdfs": RDFS,
    "skos": SKOS,
    "xsd": XSD,
}

# RDF/XML writes a predicate as an element's name, where percent signs are not allowed.
_UNSAFE = re.compile(r"^[^A-Za-z]|^$|_(?=x)|[^A-Za-z0-9_ ]")
_ESCAPE = re.compile(r"_x([0-9A-F]{0,6})_")
_PLAIN_IRI = re.compile(r"(https?://[\w.-]+(:\d+)?/|urn:)([\w.~:/?=&+-]|%[0-9A-Fa-f]{2})*(#[\w.~:/+-]*)?")


@lru_cache(maxsize=4096)
def local(text: str) -> str:
    """`text` as an XML name: a space becomes "-", and another unsafe character its number, as in "_xE4_"."""
    return _UNSAFE.sub(_number, text).replace(" ", "-")


def from_local(name: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "", name.replace("-", " "))


def identifier(text: str) -> str:
    """Like `local`, but an ID keeps its digits and hyphens. It is never read back."""
    return re.sub(r"[^A-Za-z0-9-]|^$", _number, text)


def _number(found: re.Match[str]) -> str:
    return f"_x{ord(found[0]):X}_" if found[0] else "_x_"


def report_base(report_id: str) -> str:
    """How the IRI of everything that belongs to one report begins."""
    return f"{URN}report:{identifier(report_id)}:"


def report_iri(report_id: str) -> str:
    return f"{report_base(report_id)}report"


def lesion_iri(report_id: str, lesion_id: str) -> str:
    return f"{report_base(report_id)}lesion.{identifier(lesion_id)}"


def code_iris(codes: Iterable[Code]) -> Iterator[str]:
    """Of those that have one: RadLex's, SNOMED CT's, and the classes of a user's ontology."""
    for code in codes:
        if code.scheme == "RADLEX":
            yield RADLEX + local(code.value)
        elif code.scheme == "SCT":
            yield SNOMED + identifier(code.value)
        elif code.scheme == IRI_SCHEME and _PLAIN_IRI.fullmatch(iri := unquote(code.value)):
            yield iri


def value_iri(term: str, value: str) -> str:
    return f"{VALUE}{local(term)}.{local(value)}"
