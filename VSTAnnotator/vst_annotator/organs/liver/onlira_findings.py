"""Reading findings that others wrote in ONLIRA, as the ImageCLEF liver task gives them."""

import re
from collections import defaultdict
from collections.abc import Iterable

from vst_annotator.cohort.labels.labelled import Said
from vst_annotator.packs.vocabulary import Code, Term, Value
from vst_annotator.reports.rdf.names import TYPE, Triple

_ONTOLOGY = re.compile(r"(onlira|lico)[^#/]*[#/]([^#/]+)$", re.IGNORECASE)  # Under any of its addresses.
_LESION = ("area", "lesion")
_OF_LESIONS = ("hasarea", "haslesion", "islocatedin")  # How the properties begin that only a lesion has.
_COMPONENTS = ("capsule", "polyp", "pseudocapsule", "septa", "solidcomponent", "wall")
# The task asks these of a lesion, though ONLIRA gives them to other areas only.
_AREA_PROPERTIES = {"haslesionshape": "hasareashape", "haslesioncontrastpattern": "hasareacontrastpattern"}
# A reasoner adds the classes above an individual's own, which then say nothing more.
_BROADER = {
    "hepaticvein": ("lefthepaticvein", "middlehepaticvein", "righthepaticvein"),
    "hepaticportalvein": ("leftportalvein", "rightportalvein"),
    "rightportalvein": ("anteriorbranchofrightportalvein", "posteriorbranchofrightportalvein"),
    "cystic": ("abcess", "cysticwithdebris", "cysticwithsolidcomponent", "predominantcystic", "purecystic"),
    "solid": ("predominantsolid", "puresolid", "solidwithcystic"),
}
_ABSTRACT = ("segment", "lobe", "region", "lesioncomposition", "hepaticvascularity", "calcifiablecomponent")


class OnliraFindings:
    """One lesion of a file, with its liver and vessels. Names are compared in lower case."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        self._classes: dict[str, dict[str, str]] = defaultdict(dict)  # Of each individual, as they are spelt.
        self._statements: dict[tuple[str, str], list] = defaultdict(list)
        self._spellings: dict[str, str] = {}  # Of the properties.
        self._lesion = ""
        for subject, predicate, value in triples:
            if predicate == TYPE and isinstance(value, str) and (name := _name(value)):
                self._classes[subject][name.lower()] = name
            elif name := _name(predicate):
                self._statements[subject, name.lower()].append(value)
                self._spellings[name.lower()] = name

    @classmethod
    def of(cls, triples: Iterable[Triple], lesion: str) -> "OnliraFindings | None":
        """None if nothing is said in ONLIRA. `lesion` is the end of one lesion's IRI, or empty."""
        findings = cls(triples)
        if not findings._statements:
            return None
        lesions = {re.split("[#/:]", iri)[-1]: iri for iri in findings._lesions()}
        if lesion not in lesions and (lesion or len(lesions) > 1):
            raise ValueError(
                f"add # and one of its lesions to its name: {', '.join(sorted(lesions)) or 'none'}"
            )
        findings._lesion = lesions.get(lesion) or next(iter(lesions.values()), "")
        return findings

    def answers(self, term: Term) -> list[Said]:
        said: list[Said] = []
        for question in _codes(term.codes):
            concept, _, name = question.partition(".")
            said += [(text, _by_code(term, text)) for text in self.stated(question)]
            if other := _AREA_PROPERTIES.get(name):
                for text in self.stated(f"{concept}.{other}"):
                    by_name = [value for value in term.values if value.name == text.lower()]
                    said.append((text, by_name or ([] if text == "other" else _by_code(term, text))))
        return said

    def stated(self, question: str) -> list[str]:
        """For "Concept.property", or for a property of the lesion."""
        concept, _, name = question.lower().rpartition(".")
        texts = []
        for subject in self._individuals(concept or "lesion"):
            for value in self._statements.get((subject, name), ()):
                texts += self._own_classes(value) if isinstance(value, str) else [_text(value.text)]
        return [text for text in dict.fromkeys(texts) if text and text.upper() not in ("NA", "N/A")]

    def questions(self) -> set[str]:
        found = set()
        for subject, name in self._statements:
            prefixes = [""] if subject == self._lesion else [f"{one}." for one in self._own_classes(subject)]
            found |= {prefix + self._spellings[name] for prefix in prefixes}
        return set(filter(self.stated, found))

    def _lesions(self) -> list[str]:
        typed = [iri for iri, classes in self._classes.items() if "lesion" in classes]
        described = [
            iri for iri, name in self._statements if name.startswith(_OF_LESIONS) and name != "hasarea"
        ]
        return typed or described

    def _individuals(self, concept: str) -> list[str]:
        if concept in _LESION:
            return [self._lesion]
        candidates = list(self._classes)
        if concept in _COMPONENTS:
            candidates = self._statements.get((self._lesion, "haslesioncomponent"), [])
        return [iri for iri in candidates if concept in map(str.lower, self._own_classes(iri))]

    def _own_classes(self, iri: str) -> list[str]:
        """The narrowest. Some files give the class itself in place of an individual."""
        classes = self._classes.get(iri) or {_name(iri).lower(): _name(iri)}
        return [
            spelling
            for name, spelling in classes.items()
            if name and name not in _ABSTRACT and classes.keys().isdisjoint(_BROADER.get(name, ()))
        ]


def _name(iri: str) -> str:
    match = _ONTOLOGY.search(iri)
    return match[2] if match else ""


def _text(literal: str) -> str:
    return " ".join(literal.split()).replace("|", "/")


def _by_code(term: Term, text: str) -> list[Value]:
    return [value for value in term.values if text.lower() in _codes(value.codes)]


def _codes(codes: Iterable[Code]) -> list[str]:
    return [code.value.lower() for code in codes if code.scheme == "ONLIRA"]
