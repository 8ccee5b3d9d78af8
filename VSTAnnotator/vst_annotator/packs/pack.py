"""A Pack, as it is held in memory."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vst_annotator.case.organ_type import OrganType, find_organ
from vst_annotator.packs.phrase_book import PhraseBook
from vst_annotator.packs.vocabulary import Term
from vst_annotator.words import counted

PACK_FORMAT = 1
Setting = bool | float | str | tuple[float, ...]


@dataclass(frozen=True)
class Step:
    """A call of one of the engine's rules, with the pack's own thresholds."""

    rule: str  # "module.function", in `packs.rules`.
    settings: dict[str, Setting] = field(default_factory=dict)


@dataclass(frozen=True)
class Predictor(Step):
    """The rule that answers a term, after the pack's checks that it `needs` have passed."""

    needs: tuple[str, ...] = ()
    # Of the measurement that a taught model replaced. Other terms' rules still read them.
    thresholds: dict[str, float] = field(default_factory=dict)

    @property
    def all_thresholds(self) -> dict[str, float]:
        own = {name: value for name, value in self.settings.items() if not isinstance(value, str | tuple)}
        return self.thresholds | own


@dataclass(frozen=True)
class DisplayWindow:
    """The range of HU in which a pack's images are shown."""

    width: float
    level: float


@dataclass(frozen=True)
class Manifest:
    """The content of `pack.json`."""

    format: int
    name: str
    version: str
    summary: str  # What the pack describes and what it learned from, simulation and model labels first.
    predictors: dict[str, Predictor]
    checks: dict[str, Step] = field(default_factory=dict)
    limits: tuple[str, ...] = ()  # Sentences that every report repeats.
    learned_from: tuple[str, ...] = ()  # Short hashes of the training outlines, images and patients.
    organ: OrganType | str = ""  # Declared in full, or by the name of a known one.
    phrases: PhraseBook | str = ""  # Likewise. Without any, terms with well-known names get the default's.
    window: DisplayWindow | None = None
    organ_finder: str = ""  # The network that outlines the organ where no mask does.
    lesion_outliner: bool = False  # Whether a network outlines lesions from prompts, and not a threshold.
    lesion_search: str = ""  # The search of the organ for lesions that are not outlined.


@dataclass(frozen=True, eq=False)
class Pack:
    """A vocabulary, a predictor for each term, and the organ that they describe. `load_pack` opens one."""

    manifest: Manifest
    terms: dict[str, Term]
    folder: Path  # Holds `models/`, whose arrays are read when first used.

    def __repr__(self) -> str:
        organ = f" of the {self.organ.words}" if self.organ else ""
        terms = counted(len(self.terms), "term")
        return f"<Pack {self.manifest.name!r} {self.manifest.version}{organ}: {terms}>"

    @cached_property
    def organ(self) -> OrganType | None:
        """The organ whose lesions the pack describes, with its roles. None if it serves any."""
        declared = self.manifest.organ
        if isinstance(declared, OrganType):
            return declared
        return find_organ(declared) if declared else None

    @property
    def describes_whole_images(self) -> bool:
        return any(check.settings.get("whole") for check in self.manifest.checks.values())
