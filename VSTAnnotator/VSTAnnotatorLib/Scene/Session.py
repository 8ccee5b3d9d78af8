"""One report, tied to the nodes that it describes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from vst_annotator.case.assembly import build_case, parse_phase, whole_image
from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Grid
from vst_annotator.case.image import Image
from vst_annotator.errors import InputError
from vst_annotator.io.cases import with_given_origin
from vst_annotator.packs.organ_finding import with_found_organ
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports.annotation import empty_report
from vst_annotator.reports.history import following
from vst_annotator.reports.report import Report
from vst_annotator.review.autosave import Autosave
from vst_annotator.review.decisions import require_unsigned
from vst_annotator.review.session import Reading
from vst_annotator.review.updating import require_same_image
from VSTAnnotatorLib import Desktop
from VSTAnnotatorLib.Scene import Drawing, Editing, ReportNodes, Segments, Volumes
from VSTAnnotatorLib.Scene.Inputs import Inputs
from VSTAnnotatorLib.Scene.Motion import STILL, Motion, anchorFor, cornersOf, motionSince


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The inputs as they were at one moment."""

    inputs: Inputs
    time: tuple[object, ...]
    case: Case
    pack: Pack
    motion: Motion  # From the case's coordinates, which are the report's, to the scene's.
    corners: np.ndarray  # Of the image, in the scene.

    @property
    def worldGrid(self) -> Grid:
        return self.motion.ofGrid(self.case.image.grid)

    def isUneditedSince(self, other: Snapshot) -> bool:
        """Whether the same voxels are outlined, in the same place."""
        return _digests(self.case) == _digests(other.case) and np.array_equal(self.corners, other.corners)


@dataclass(frozen=True, eq=False)
class _Exchange:
    change: Editing.SegmentChange
    report: Report  # As it was before.
    after: tuple[Inputs, tuple[object, ...]]


class Session:
    """Use it from the main thread. Only the function that `prepare` returns may run in another."""

    def __init__(
        self,
        inputs: Inputs,
        report: Report | None = None,
        autosave: Autosave | None = None,
        node: slicer.vtkMRMLTextNode | None = None,
    ) -> None:
        """`node` is where the scene holds the report, if it does."""
        self.inputs, self.autosave, self.node = inputs, autosave, node
        self._text = node and node.GetText()
        self._anchor = ReportNodes.anchorOf(node) if node else None
        self.reading = Reading(report, autosave=autosave) if report else None
        self.applied: Snapshot | None = None
        self._images: dict[tuple[object, ...], Callable[[], Image]] = {}
        self._stored: tuple[Report, Inputs] | None = None
        self._exchange: _Exchange | None = None

    @property
    def isCurrent(self) -> bool:
        """Whether the report describes the scene as it is now."""
        return bool(self.applied and (self.applied.inputs, self.applied.time) == (self.inputs, self.time()))

    @property
    def isOvertaken(self) -> bool:
        """Whether something else, such as a script, has changed the report in the scene."""
        return bool(self.node and self.node.GetText() != self._text)

    def prepare(self) -> Callable[[], Snapshot]:
        """Copy the inputs out of the scene. The function that is returned does the slow part."""
        inputs, time, pack = self.inputs, self.time(), self._pack()
        if inputs.phase in inputs.otherPhases or inputs.volume in inputs.otherPhases.values():
            raise InputError(
                "Each further phase needs an image of its own, and a phase other than the image's."
            )
        whole = pack.describes_whole_images and not inputs.segmentation
        if not (whole or inputs.segmentation or (self.reading and not self.applied)):
            raise InputError(
                f"The pack {pack.manifest.name} describes outlined lesions. Choose a segmentation."
            )
        report, whyNoOrgan = self.reading and self.reading.report, self._whyNoOrgan()
        motion, corners = self._motion(), cornersOf(inputs.volume)
        inScene = Segments.segmentsOf(inputs.segmentation, pack.organ) if inputs.segmentation else []
        segments = motion.inverse.ofSegments(inScene)
        known, self._images = self._images, {}

        def imageOf(volume: slicer.vtkMRMLVolumeNode, files: tuple[Path, ...] = ()) -> Callable[[], Image]:
            key = *Volumes.modifiedTime(volume), files, whole, corners.tobytes()
            self._images[key] = known.get(key) or Volumes.snapshot(volume, files, whole, motion)
            return self._images[key]

        main = imageOf(inputs.volume, inputs.dicomFiles)
        others = {
            phase: imageOf(node, Desktop.dicomFiles(node)) for phase, node in inputs.otherPhases.items()
        }

        def build() -> Snapshot:
            image = main()
            if report and report.grid != image.grid and report.describes(image.grid):
                # Slicer and the command may read one header differently in its last digits.
                image = replace(image, grid=report.grid)
            case = build_case(
                image,
                segments,
                split=inputs.split,
                phase=inputs.phase,
                other_phases={phase: other() for phase, other in others.items()},
                case_id=inputs.caseId,
                organ=pack.organ,
            )
            if not report:
                case = with_given_origin(case, None, inputs.studyDate)
            if whole:
                case = whole_image(case)
            elif not report:
                case = with_found_organ(case, pack)
            elif case.organ is None:
                case = replace(case, why_no_organ=whyNoOrgan)
            return Snapshot(inputs, time, case, pack, motion, corners)

        return build

    def check(self, snapshot: Snapshot) -> None:
        """Refuse a snapshot to which the report's decisions must not pass."""
        if not self.reading:
            return
        report = self.reading.report
        volume, outlines = snapshot.inputs.volume, snapshot.inputs.segmentation
        require_same_image(report, snapshot.case)
        apart = outlines and outlines.GetParentTransformNode() is not volume.GetParentTransformNode()
        justMoved = self.applied and not np.allclose(self.applied.corners, snapshot.corners)
        stored = {*(finding.mask_hash for finding in report.lesions), *report.mask_hashes.values()}
        noneInPlace = report.lesions and not stored & _digests(snapshot.case)
        if noneInPlace and (justMoved or (apart and snapshot.motion is not STILL)):
            raise InputError("The image was moved without its outlines. Apply the same transform to both.")

    def apply(
        self, snapshot: Snapshot, choices: Mapping[str, int] | None = None, reader: str = ""
    ) -> Reading:
        """Tie the report to a snapshot. `choices` answers the reading's questions on splits and merges."""
        self.check(snapshot)
        reading = self.reading or Reading(empty_report(snapshot.case, snapshot.pack), autosave=self.autosave)
        reading.reader = reader
        reading.update(snapshot.case, snapshot.pack, choices, lesions_only=snapshot.inputs.lesionsOnly)
        reading.case = reading.case and replace(reading.case, id=reading.report.case_id)
        last, before = self._exchange, self.applied
        # Saving the scene rearranges the segments' layers, which is no edit.
        if (
            last
            and before
            and last.after == (before.inputs, before.time)
            and snapshot.isUneditedSince(before)
        ):
            self._exchange = replace(last, after=(snapshot.inputs, snapshot.time))
        self.reading, self.applied = reading, snapshot
        if self._anchor is None:
            self._anchor = snapshot.motion.inverse.ofPoints(snapshot.corners)
        if snapshot.inputs.segmentation:
            Segments.keepRoles(snapshot.inputs.segmentation, snapshot.pack.organ)
            self._drawFoundOrgan(snapshot, reading.case or snapshot.case)
        return reading

    def finish(self, choices: Mapping[str, int] | None = None, reader: str = "") -> Report:
        """Bring the report up to date at once, and store it."""
        reading = self.apply(self.prepare()(), choices, reader)
        reading.finish()
        self.store()
        return reading.report

    def store(self) -> None:
        """Write the report into the scene if it has changed, but never over somebody else's change."""
        if not (self.reading and self.applied) or self._anchor is None:
            return
        report, inputs = self.reading.report, self.applied.inputs
        unchanged = self._stored and self._stored[0] is report and self._stored[1] == inputs
        if inputs.volume.GetScene() and not unchanged and not self.isOvertaken:
            self.node = ReportNodes.store(report, inputs, self._anchor, self.node)
            self._stored, self._text = (report, inputs), self.node.GetText()

    def exchange(
        self, old: Sequence[Lesion], new: Sequence[Drawing.Shape], dropped: Collection[str] = ()
    ) -> None:
        """Replace lesions, or whole segments by their IDs. The report follows with the next `apply`."""
        if not (self.reading and self.applied and self.isCurrent and self._holds(old)):
            raise InputError("The outlines have changed meanwhile. Try again once the report is up to date.")
        require_unsigned(self.reading.report)
        change = Editing.exchange(
            self.inputs.segmentation, old, new, self.applied.worldGrid, self.applied.pack.organ, dropped
        )
        self._exchange = _Exchange(change, self.reading.report, (self.inputs, self.time()))

    @property
    def canUndo(self) -> bool:
        if not self.reading or self.reading.report.signature:
            return False
        last = self._exchange
        # Going back past an edit that was made elsewhere, or past a signature, would destroy it.
        return self.reading.can_undo or bool(
            last
            and last.after == (self.inputs, self.time())
            and last.report.version == self.reading.report.version
        )

    def undo(self) -> None:
        """Take back the last decision or, before that, the last `exchange`."""
        if not (self.reading and self.canUndo):
            return
        if self.reading.can_undo:
            self.reading.undo()
        elif last := self._exchange:
            Editing.revert(self.inputs.segmentation, last.change)
            self.adopt(following(self.reading.report, last.report))

    def _pack(self) -> Pack:
        """The known one while its files are unchanged, as that has its models loaded."""
        known, name = self.applied, self.inputs.pack
        if known and known.inputs.pack == name:
            packTime, *_nodeTimes = known.time
            if packTime == _packTime(name):
                return known.pack
        return load_pack(name)

    def _whyNoOrgan(self) -> str:
        """If the organ has been looked for already. An outline that the reader deletes must not come back."""
        case = self.reading and self.reading.case
        if not case:
            return ""
        return "The reader removed its outline." if case.automatic_organ else case.why_no_organ

    def _drawFoundOrgan(self, snapshot: Snapshot, case: Case) -> None:
        """So that the reader sees the outline that the terms rest on, and can correct or delete it."""
        node = snapshot.inputs.segmentation
        roles = {each.role for each in Segments.withRoles(node, snapshot.pack.organ) if each.automatic}
        if case.automatic_organ and case.organ_type.name not in roles:
            wasCurrent = self.isCurrent
            Drawing.addSegment(node, Drawing.anatomyShape(case, case.organ_type.name), snapshot.worldGrid)
            if wasCurrent:
                self.applied = replace(snapshot, time=self.time())

    def _motion(self) -> Motion:
        anchor = self._anchor
        if anchor is None and self.reading:
            anchor = anchorFor(self.reading.report.grid, self.inputs.volume)
        return motionSince(anchor, self.inputs.volume)

    def _holds(self, lesions: Sequence[Lesion]) -> bool:
        current = {lesion.region.digest for lesion in self.applied.case.lesions} if self.applied else set()
        return bool(self.inputs.segmentation) and all(lesion.region.digest in current for lesion in lesions)

    def adopt(self, report: Report) -> None:
        """Continue with another report of the same image. The next `apply` ties it to the scene."""
        reader = self.reading.reader if self.reading else ""
        self.reading = Reading(report, reader, autosave=self.autosave)
        self.applied, self._exchange = None, None
        if self.autosave:
            self.autosave.save(report, reader)

    def time(self) -> tuple[object, ...]:
        """Changes whenever the pack or the nodes do, in a way that matters to the report."""
        inputs = self.inputs
        volumes = map(Volumes.modifiedTime, (inputs.volume, *inputs.otherPhases.values()))
        return (
            _packTime(inputs.pack),
            *volumes,
            inputs.segmentation and Segments.modifiedTime(inputs.segmentation),
        )


def _packTime(pack: str) -> tuple[int, ...]:
    """Changes when a file of the user's pack does. A built-in pack is a name, and has no files here."""
    folder = Path(pack)
    return tuple(
        path.stat().st_mtime_ns for path in (*folder.glob("*"), *folder.glob("models/*")) if path.is_file()
    )


def _digests(case: Case) -> set[str]:
    return {region.digest for region in (*(each.region for each in case.lesions), *case.anatomy.values())}


def annotate(
    volume: slicer.vtkMRMLVolumeNode,
    segmentation: slicer.vtkMRMLSegmentationNode | None = None,
    new: bool = False,
    **options: Any,
) -> Report:
    """Annotate at once. A report that the scene holds of these nodes is updated, and keeps its decisions.

    With `new`, that report is left as it is, and another is started.
    """
    node = None if new else ReportNodes.latestReportNode(volume, segmentation)
    inputs = replace((node and ReportNodes.inputsOf(node)) or Inputs(volume, segmentation), **options)
    others = {parse_phase(phase): other for phase, other in inputs.otherPhases.items()}
    inputs = replace(
        inputs, pack=str(inputs.pack), phase=inputs.phase and parse_phase(inputs.phase), otherPhases=others
    )
    report = node and ReportNodes.reportOf(node)
    if report and inputs != ReportNodes.inputsOf(node):
        require_unsigned(report)
    return Session(replace(inputs, dicomFiles=Desktop.dicomFiles(volume)), report, node=node).finish()
