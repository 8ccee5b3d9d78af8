"""The Report: proposals, decisions and measurements for a case. Every export is written from it."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

import numpy as np

from vst_annotator.case.case import Phase
from vst_annotator.case.geometry import Grid, Vector
from vst_annotator.measure.axes import Line
from vst_annotator.measure.measurements import Measurements
from vst_annotator.packs.pack import DisplayWindow
from vst_annotator.packs.phrase_book import PhraseBook
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.vocabulary import Code, Term
from vst_annotator.reports.outline import Outline
from vst_annotator.words import counted

REPORT_FORMAT = 1
UNNAMED_READER = "Unnamed reader"  # For a calliper that comes with no name, as one on the command line does.


class Status(StrEnum):
    PROPOSED = "proposed"
    NOT_ASSESSED = "not assessed"
    ACCEPTED = "accepted"
    CHANGED = "changed"
    ANSWERED = "answered"  # By a reader who saw no proposal.
    CANNOT_ASSESS = "cannot assess"
    OUT_OF_DATE = "out of date"


@dataclass(frozen=True)
class Decision:
    """What a named reader said of a term, and when."""

    reader: str
    time: datetime
    status: Status  # One of the reader's four.
    values: tuple[str, ...] = ()
    comment: str = ""
    bulk: bool = False  # Entered with others in one action, so it counts in no accuracy or agreement.
    out_of_date: bool = False  # The outline was edited afterwards.
    calliper: Line | None = None  # Where the reader measured a length, in LPS.


@dataclass(frozen=True)
class Answer:
    """A term's proposal, and beside it the reader's decision, which never replaces it."""

    proposal: Proposal
    decision: Decision | None = None
    out_of_date: bool = False  # The proposal describes an earlier outline.

    @property
    def status(self) -> Status:
        if self.decision:
            return Status.OUT_OF_DATE if self.decision.out_of_date else self.decision.status
        if self.out_of_date:
            return Status.OUT_OF_DATE
        return Status.PROPOSED if self.proposal.values else Status.NOT_ASSESSED

    @property
    def standing(self) -> str:
        """The status as exports word it: what a reader entered in bulk says so."""
        in_bulk = self.decision and self.decision.bulk and not self.decision.out_of_date
        return f"{self.status} in bulk" if in_bulk else self.status.value

    @property
    def values(self) -> tuple[str, ...]:
        """The values to show, always together with `status`."""
        return self.decision.values if self.decision else self.proposal.values

    @property
    def value(self) -> str:
        return "|".join(self.values)


class Judgement(StrEnum):
    GOOD = "good"
    EDITED = "edited"
    NOT_A_LESION = "not a lesion"


@dataclass(frozen=True)
class Verdict:
    """What a reader said of an outline."""

    reader: str
    time: datetime
    judgement: Judgement
    bulk: bool = False  # Given by accepting all of the lesion at once.


@dataclass(frozen=True)
class Finding:
    """One lesion of a report."""

    id: str
    name: str
    segment_id: str
    mask_hash: str
    outline: Outline
    measurements: Measurements
    answers: dict[str, Answer]
    notes: tuple[str, ...] = ()
    verdict: Verdict | None = None
    features: dict[str, float] = field(default_factory=dict)  # Held once reviewed, to be learned from.
    flags: tuple[str, ...] = ()  # Doubts about the outline, a sentence each.
    image_number: int | None = None  # Of the DICOM image, or frame, that holds the long axis.
    automatic: bool = False  # The engine drew the outline, from a point, an axis or a box.

    def __repr__(self) -> str:
        size = counted(self.measurements.voxel_count, "voxel")
        answered = sum(bool(answer.values) for answer in self.answers.values())
        return f"<Finding {self.id}: {size}, {answered} of {counted(len(self.answers), 'term')} answered>"

    @property
    def dismissed(self) -> bool:
        """Whether a reader judged the outline to be no lesion."""
        return self.verdict is not None and self.verdict.judgement is Judgement.NOT_A_LESION


@dataclass(frozen=True)
class Dismissal:
    """Who said that a candidate is no lesion, and when."""

    reader: str
    time: datetime


@dataclass(frozen=True)
class Candidate:
    """A place where the search suspects a further lesion. It is never a finding, and is never counted."""

    id: str
    outline: Outline
    measurements: Measurements
    score: float  # From 0 to 1. It ranks candidates, and is no clinical probability.
    image_number: int | None = None  # Of the DICOM image, or frame, that holds the long axis.
    lesion_id: str = ""  # Of the lesion that has since been outlined there.
    dismissal: Dismissal | None = None

    @property
    def is_open(self) -> bool:
        """Whether it still waits for a reader to outline or dismiss it."""
        return not self.lesion_id and not self.dismissal


@dataclass(frozen=True)
class FormerDecision:
    """A decision that no longer stands. It is kept for the record, and is never a finding."""

    lesion_id: str  # Empty for a question of the whole case.
    term: str
    decision: Decision
    reason: str


@dataclass(frozen=True)
class PackInfo:
    """What a report keeps of its pack, to be shown and dictated without it."""

    name: str
    version: str
    summary: str
    limits: tuple[str, ...] = ()
    site: Code | None = None  # The organ's.
    phrases: PhraseBook | str = ""
    window: DisplayWindow | None = None


@dataclass(frozen=True)
class Series:
    key: str = ""  # A pseudonym of its UID.
    number: int | None = None
    modality: str = ""
    phase: Phase | None = None
    slice_thickness_mm: float | None = None


@dataclass(frozen=True)
class Study:
    """The examination, without anything that identifies it. See reports/study.py."""

    key: str = ""  # A pseudonym of its UID.
    date: dt.date | None = None  # Shifted, by the same number of days for all of one patient's studies.
    calendar: str = ""  # Names the shift. Dates can be compared only within one calendar.
    sex: str = ""  # The patient's: "female", "male" or "other".
    age_years: int | None = None  # The patient's, on that day. 90 stands for 90 or more.
    series: tuple[Series, ...] = ()  # That of the outlines, and then the further phases.


@dataclass(frozen=True)
class Identity:
    """Who the patient is, and the study's true date and UIDs."""

    patient_name: str = ""
    patient_id: str = ""
    birth_date: dt.date | None = None
    study_date: dt.date | None = None
    study_description: str = ""
    accession_number: str = ""
    study_uid: str = ""
    series_uid: str = ""


@dataclass(frozen=True)
class Passage:
    """A paragraph of the document, as it is printed."""

    section: str
    label: str  # Such as "Lesion 2."; often empty.
    text: str


@dataclass(frozen=True)
class Rewording:
    """A reader's own words for a passage of the document, or a section's free text."""

    reader: str
    time: datetime
    key: str  # The passage's. See reports/document/drafting.py.
    text: str  # Empty if the reader removed the passage.
    basis: str  # A hash of the facts under it. Once they change, it is out of date.


@dataclass(frozen=True)
class Signature:
    reader: str
    time: datetime
    seal: str = field(default="", compare=False)  # A hash of all that was signed.
    text: tuple[Passage, ...] = ()  # The document as it read then. The first release kept none.


@dataclass(frozen=True)
class Pair:
    """Lesions of two studies that are the same tissue: none on one side if new or gone, several if merged."""

    earlier: tuple[str, ...]
    current: tuple[str, ...]
    returns: str = ""  # The track of a lesion that an older study showed, and the study before did not.


class Mark(StrEnum):
    """What a reader can say of a lesion that changes how RECIST counts it."""

    BENIGN = "benign"  # Left out of the response, in later studies too.
    TUMOUR = "tumour"  # Takes back an earlier study's "benign".
    EQUIVOCAL = "equivocal"  # A new lesion that does not count yet.
    TOO_SMALL = "too small to measure"  # A target that counts 5 mm.
    PROGRESSED = "unequivocal progression"  # Of a non-target lesion.


@dataclass(frozen=True)
class Marking:
    reader: str
    time: datetime
    mark: Mark


@dataclass(frozen=True)
class Targets:
    """The RECIST targets, as a reader chose them among the lesions of the baseline study."""

    reader: str
    time: datetime
    baseline_report: str  # Its ID: that of this report, or of an earlier one.
    lesions: tuple[str, ...]  # May be empty: the disease is then not measurable.


@dataclass(frozen=True)
class Observation:
    """A lesion as one study showed it."""

    id: str
    number: int  # In that study's report.
    track: str  # See reports/tracks.py.
    long_axis_mm: float | None = None  # As the report stated it.
    centre_mm: Vector | None = None
    place: dict[str, str] = field(default_factory=dict)  # By term, the values that said where it lay.
    image_number: int | None = None
    mark: Mark | None = None


@dataclass(frozen=True)
class TimePoint:
    """What a report keeps of an earlier study, so that its comparison needs no other file."""

    report_id: str
    grid: Grid
    lesions: tuple[Observation, ...] = ()
    study: Study | None = None
    phase: Phase | None = None
    organ_centre_mm: Vector | None = None
    targets: Targets | None = None
    pairs: tuple[Pair, ...] = ()  # With the study before it.
    paired_by: str = ""  # The reader who confirmed them.

    def named(self, ids: Sequence[str]) -> tuple[Observation, ...]:
        """Those of these lesions that the study has, in this order."""
        return tuple(lesion for name in ids for lesion in self.lesions if lesion.id == name)

    @property
    def slice_thickness_mm(self) -> float:
        stated = self.study.series[0].slice_thickness_mm if self.study and self.study.series else None
        return stated or self.grid.spacing_mm[0]


@dataclass(frozen=True)
class Pairing:
    """The pairs with an earlier report's lesions, as a reader confirmed them."""

    reader: str
    time: datetime
    earlier_report: str  # Its ID.
    pairs: tuple[Pair, ...]
    earlier: tuple[TimePoint, ...] = ()  # All earlier studies, oldest first. The first release kept none.


@dataclass(frozen=True, kw_only=True)
class Report:
    """Proposals, decisions and measurements for a case.

    `lesions` holds a Finding for each lesion, and `answers` the answers on the whole case. A report carries
    its vocabulary and outlines, so it opens whole without the pack or the image.
    """

    format: int
    id: str  # A UUID, which all versions of the report share.
    version: int = 1
    created: datetime
    software: str  # VSTAnnotator's version.
    case_id: str
    patient_key: str = ""
    phase: Phase | None = None
    grid: Grid
    calibrated: bool = True  # False: lengths are pixels.
    pack: PackInfo
    terms: dict[str, Term]
    mask_hashes: dict[str, str] = field(default_factory=dict)  # Of the anatomy, by role.
    answers: dict[str, Answer] = field(default_factory=dict)  # To the questions of the whole case.
    lesions: tuple[Finding, ...] = ()
    candidates: tuple[Candidate, ...] = ()  # The best first.
    searched: bool = False  # The organ was searched for candidates, whether or not it had any.
    notes: tuple[str, ...] = ()
    signature: Signature | None = None
    former_lesions: tuple[Finding, ...] = ()  # Erased, split or merged after a reader had spoken of them.
    former_decisions: tuple[FormerDecision, ...] = ()
    pairing: Pairing | None = None
    rewordings: tuple[Rewording, ...] = ()
    organ_centre_mm: Vector | None = None  # By which a later study is aligned with this one.
    automatic_organ: bool = False  # The organ's outline is a network's, and nobody drew it.
    image_hash: str = ""  # Tells the image from another of its size, whatever the case is called.
    input_hash: str = ""  # Of the files and settings, by which a batch run knows that it is up to date.
    # With the hashes of the masks, all that the proposals rest on. Empty where that is not known.
    pack_hash: str = ""
    voxels_hash: str = ""
    phase_hashes: dict[str, str] = field(default_factory=dict)  # Of the further phases.
    study: Study | None = None
    amends: str = ""  # The seal of the signed version that this one follows.
    targets: Targets | None = None  # If they were chosen in this report. A later one inherits them.
    marks: dict[str, Marking] = field(default_factory=dict)  # By lesion ID.
    # Set only while an identified export is written. No seal covers it, and reading a file drops it.
    identity: Identity | None = field(default=None, compare=False)
    history: tuple[str, ...] = field(default=(), compare=False)  # See reports/history.py.

    def __repr__(self) -> str:
        state = "signed" if self.signature else "in review" if self.readers else "not reviewed"
        contents = f"{counted(len(self.kept_lesions), 'lesion')}, {counted(len(self.terms), 'term')}"
        return f"<Report of case {self.case_id!r} by pack {self.pack.name!r}: {contents}, {state}>"

    def describes(self, grid: Grid) -> bool:
        """Whether the outlines belong on `grid`, give or take the rounding of a file's header."""
        ours, theirs = ([one.origin_mm, *one.steps_mm] for one in (self.grid, grid))
        return grid.shape == self.grid.shape and np.allclose(ours, theirs, rtol=0, atol=0.01)

    @property
    def kept_lesions(self) -> tuple[Finding, ...]:
        """All but the outlines that a reader judged to be no lesion."""
        return tuple(one for one in self.lesions if not one.dismissed)

    @property
    def open_candidates(self) -> tuple[Candidate, ...]:
        """Those that no reader has outlined or dismissed, the best first."""
        return tuple(one for one in self.candidates if one.is_open)

    @property
    def acts(
        self,
    ) -> list[Signature | Decision | Verdict | Pairing | Rewording | Dismissal | Targets | Marking]:
        """All that readers did to the report, whether or not it still stands."""
        lesions = (*self.lesions, *self.former_lesions)
        answers = [*self.answers.values(), *(a for lesion in lesions for a in lesion.answers.values())]
        acts = [self.signature, *(a.decision for a in answers), *(lesion.verdict for lesion in lesions)]
        acts += [former.decision for former in self.former_decisions]
        dismissals = (candidate.dismissal for candidate in self.candidates)
        recist = self.targets, *self.marks.values()
        return [act for act in (*acts, self.pairing, *self.rewordings, *dismissals, *recist) if act]

    @property
    def readers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(act.reader for act in self.acts))
