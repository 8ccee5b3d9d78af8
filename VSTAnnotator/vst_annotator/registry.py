"""What the engine can be asked for by name, and where each thing is defined.

An organ adds what it brings in its own `__init__.py`, so the core finds it without importing the organ.
An entry is only an address until it is first used, which keeps registering cheap.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any


class Registry(Mapping[str, Any]):
    """A mapping from names to one attribute of a module each, which is imported on look-up."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[str, str]] = {}

    def add(self, package: str, addresses: Mapping[str, str]) -> None:
        """Register names with addresses such as "features.contrast:FAMILY", which start from `package`."""
        for name, address in addresses.items():
            if name in self._entries:
                raise ValueError(f"{package} registers {name!r}, which {self.package_of(name)} has taken.")
            self._entries[name] = package, address

    def package_of(self, name: str) -> str:
        """The package that registered `name`."""
        return self._entries[name][0]

    def __getitem__(self, name: str) -> Any:
        package, address = self._entries[name]
        module, _, attribute = address.partition(":")
        return getattr(import_module(f"{package}.{module}"), attribute)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


# In each of these, the first entry is the default: it serves where the user or the pack names none.
PACKS: dict[str, Path] = {}  # The folders of the built-in packs.
ORGANS = Registry()  # OrganTypes, by the name that a pack gives as its "organ".
PHRASERS = Registry()  # Phrasers with a book of their own, by the name that a pack gives as its "phrases".
ILLUSTRATORS = Registry()  # By the same name: what an organ adds to a document's figures.

FAMILIES = Registry()  # Feature families, by the prefix of their features' names. It holds no underscore.
RULES = Registry()  # Tuples of rules, by the part of a rule's name before the dot, or by its whole name.
# Rules whose answers change when a reader dismisses a lesion or a candidate.
COUNTING_RULES: set[str] = set()
# By term, in order: a function from a Report to what follows from its decisions, as a Proposal by lesion ID.
CONCLUSIONS = Registry()
# By the name that a pack gives as its "organ_finder": a function from an Image and the pack's weights
# to the organ's Region.
ORGAN_FINDERS = Registry()
# By the name that a pack gives as its "lesion_search": a function from a Case to the places that may be
# further lesions, each with a `region` and a `score`, the best first.
LESION_SEARCHES = Registry()
ORGAN_CHECKS = Registry()  # By organ: its OrganChecks, which look for mix-ups and doubtful outlines.
# By the scheme of its codes: a function that gives a report's findings as triples in an ontology's words.
ONTOLOGIES = Registry()
# By the same scheme: a class that reads others' findings in that ontology. See cohort/labels/rdf_terms.py.
FINDING_READERS = Registry()
NAMESPACES: dict[str, str] = {}  # Those ontologies' IRIs, by prefix.
QUERY_FOLDERS: list[Path] = []  # Of example queries for the store.
RENAMED_FIELDS: dict[str, str] = {}  # The present name of each field that a Report once named after an organ.
RENAMED_FEATURES: dict[str, str] = {}  # The same for features, which stored models and reports name.
# By term, scheme and code, as stored reports may hold them: the code and meaning to export instead, if any.
CORRECTED_CODES: dict[tuple[str, str, str], tuple[str, str] | None] = {}


def default_pack() -> str:
    return next(iter(PACKS))
