"""How a pack's terms are dictated."""

from dataclasses import dataclass, field

# A template in which "{}" stands for any value, or a phrase for each value that has one.
# An empty phrase leaves the value unsaid.
Phrase = str | dict[str, str]


@dataclass(frozen=True)
class PhraseBook:
    """Where each term stands in a lesion's sentence, and in which words. The sentence reads:

    PLACE: 24 × 20 mm ADJECTIVES NOUN with a MARGIN margin and PARTS, RELATIONS.

    Each slot holds a phrase by term, in the order in which they are said. Two adjectives stand before the
    noun, and any others after it.
    """

    noun: str = "lesion"
    place: dict[str, Phrase] = field(default_factory=dict)
    adjectives: dict[str, Phrase] = field(default_factory=dict)
    margin: dict[str, Phrase] = field(default_factory=dict)
    parts: dict[str, Phrase] = field(default_factory=dict)
    relations: dict[str, Phrase] = field(default_factory=dict)
    of_case: dict[str, Phrase] = field(default_factory=dict)  # For the lines on the whole case.
    hu_after: str = ""  # The adjective's term that the mean HU follows. Otherwise it follows the noun.
    unspoken: tuple[str, ...] = ()  # Terms that are left to the table of terms.
    summed_up: tuple[str, ...] = ()  # Counted within a group of lesions that differ in them.

    @property
    def lesion_phrases(self) -> dict[str, Phrase]:
        return self.place | self.adjectives | self.margin | self.parts | self.relations
