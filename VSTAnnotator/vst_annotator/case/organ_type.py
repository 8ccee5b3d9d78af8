"""What a pack declares of its organ: the roles that segments can have, and the names that give them away."""

from dataclasses import dataclass, field
from enum import StrEnum

from vst_annotator.errors import InputError
from vst_annotator.registry import ORGANS

# The roles that every organ has, beside its own name.
LESION = "lesion"
IGNORE = "ignore"
VESSELS = "vessels"  # If an organ declares it, its vessels that were not told apart.


class StructureKind(StrEnum):
    PART = "part"  # Where the organ has no mask, its parts together are the organ.
    VESSEL = "vessel"  # Kept out of the reference tissue.
    OTHER = "other"


@dataclass(frozen=True)
class Structure:
    """Anatomy that has a role of its own."""

    kind: StructureKind = StructureKind.OTHER
    names: tuple[str, ...] = ()  # What a segment may be called. By default, as its role is.
    code: str = ""  # SNOMED CT.
    title: str = ""  # For a list of roles. By default, the role.


@dataclass(frozen=True)
class OrganType:
    """An organ and the anatomy around it.

    Names are lower-case words, found anywhere in a segment's name, also in the plural. A built-in organ's
    may be regular expressions.
    """

    name: str  # Also the role of its outline.
    names: tuple[str, ...] = ()  # Other words for it, such as its adjective.
    code: str = ""  # SNOMED CT.
    paired: bool = False  # Its left or right one is a whole organ, and no part of one.
    tissue: str = ""  # What evidence calls the tissue beside a lesion. By default, as the organ.
    structures: dict[str, Structure] = field(default_factory=dict, hash=False)  # By role.
    part_files: tuple[str, ...] = ()  # In a file with such a name, labels 1, 2, ... are the parts in order.

    @property
    def words(self) -> str:
        return self.name.replace("_", " ")

    @property
    def reference_tissue(self) -> str:
        return self.tissue or self.words

    @property
    def roles(self) -> tuple[str, ...]:
        return LESION, self.name, *self.structures, IGNORE

    @property
    def part_roles(self) -> tuple[str, ...]:
        return tuple(role for role, each in self.structures.items() if each.kind is StructureKind.PART)

    @property
    def vessel_roles(self) -> tuple[str, ...]:
        return tuple(role for role, each in self.structures.items() if each.kind is StructureKind.VESSEL)

    def title(self, role: str) -> str:
        declared = self.structures[role].title if role in self.structures else ""
        return declared or role.replace("_", " ").capitalize()


# Of a case whose organ nothing has named.
ANY_ORGAN = OrganType("organ", tissue="tissue")
# Organs with no folder of their own. A user can name them as a role without a pack, as for training one.
_PLAIN_ORGANS = (
    OrganType("kidney", ("renal",), "64033007", paired=True),
    OrganType("spleen", ("splenic",), "78961009"),
    OrganType("pancreas", ("pancreatic",), "15776009"),
    OrganType("adrenal", (), "23451007", paired=True),
    OrganType("brain", (), "12738006"),
    OrganType("bone", (), "272673000"),
    OrganType("breast", (), "76752008", paired=True),
    OrganType("prostate", (), "41216001"),
    OrganType("thyroid", (), "69748006"),
)


def known_organs() -> tuple[OrganType, ...]:
    """The organs that need no declaration, with the default first."""
    return *ORGANS.values(), *_PLAIN_ORGANS


def default_organ() -> OrganType:
    return ORGANS[next(iter(ORGANS))]


def find_organ(name: str) -> OrganType:
    organs = {organ.name: organ for organ in known_organs()}
    if name not in organs:
        raise InputError(
            f"There is no organ {name!r}. Declare it in full, or name one of: {', '.join(organs)}."
        )
    return organs[name]
