"""One report, tied to the nodes that it describes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import slicer

from vst_annotator.case.assembly import build_case, parse_phase, whole_image
from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.image import Image
from vst_annotator.errors import InputError
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports.annotation import empty_report
from vst_annotator.reports.report import Report
from vst_annotator.review.autosave import Autosave
from vst_annotator.review.decisions import require_unsigned
from vst_annotator.review.session import Reading
from VSTAnnotatorLib.Scene import Drawing, Editing, Segments, Volumes
from VSTAnnotatorLib.Scene.Inputs import Inputs, inputsOf, latestReportNode, reportOf, store


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The inputs as they were at one moment."""

    inputs: Inputs
    time: tuple[object, ...]
    case: Case
    pack: Pack


@dataclass(frozen=True, eq=False)
class _Exchange:
    change: Editing.Change
    report: Report  # As it was before.
    after: tuple[Inputs, tuple[object, ...]]


class Session:
    """Use it from the main thread. Only the function that `prepare` returns may run in another."""

    def __init__(
        self, inputs: Inputs, report: Report | None = None, autosave: Autosave | None = None
    ) -> None:
        self.inputs, self.autosave = inputs, autosave
        self.reading = Reading(report, autosave=autosave) if report else None
        self.applied: Snapshot | None = None
        self._images: dict[tuple[object, ...], Callable[[], Image]] = {}
        self._stored: tuple[Report, Inputs] | None = None
        self._exchange: _Exchange | None = None

    @property
    def isCurrent(self) -> bool:
        """Whether the report describes the scene as it is now."""
        return bool(self.applied and (self.applied.inputs, self.applied.time) == (self.inputs, self.time()))

    def prepare(self) -> Callable[[], Snapshot]:
        """Copy the inputs out of the scene. The function that is returned does the slow part."""
        inputs, time = self.inputs, self.time()
        if inputs.phase in inputs.otherPhases or inputs.volume in inputs.otherPhases.values():
            raise InputError(
                "Each further phase needs an image of its own, and a phase other than the image's."
            )
        segments = Segments.segmentsOf(inputs.segmentation) if inputs.segmentation else []
        pack = (
            self.applied.pack
            if self.applied and self.applied.inputs.pack == inputs.pack
            else load_pack(inputs.pack)
        )
        whole = pack.describes_whole_images and not inputs.segmentation
        if not (whole or inputs.segmentation or (self.reading and not self.applied)):
            raise InputError(
                f"The pack {pack.manifest.name} describes outlined lesions. Choose a segmentation."
            )
        known, self._images = self._images, {}

        def imageOf(volume: slicer.vtkMRMLVolumeNode, files: tuple[Path, ...] = ()) -> Callable[[], Image]:
            key = *Volumes.modifiedTime(volume), files, whole
            self._images[key] = known.get(key) or Volumes.snapshot(volume, files, whole)
            return self._images[key]

        main = imageOf(inputs.volume, inputs.dicomFiles)
        others = {phase: imageOf(node) for phase, node in inputs.otherPhases.items()}

        def build() -> Snapshot:
            phases = {phase: image() for phase, image in others.items()}
            case = build_case(
                main(),
                segments,
                split=inputs.split,
                phase=inputs.phase,
                other_phases=phases,
                case_id=inputs.caseId,
            )
            return Snapshot(inputs, time, whole_image(case) if whole else case, pack)

        return build

    def apply(
        self, snapshot: Snapshot, choices: Mapping[str, int] | None = None, reader: str = ""
    ) -> Reading:
        """Tie the report to a snapshot. `choices` answers the reading's questions on splits and merges."""
        reading = self.reading or Reading(empty_report(snapshot.case, snapshot.pack), autosave=self.autosave)
        reading.reader = reader
        reading.update(snapshot.case, snapshot.pack, choices)
        reading.case = reading.case and replace(reading.case, id=reading.report.case_id)
        self.reading, self.applied = reading, snapshot
        if snapshot.inputs.segmentation:
            Segments.keepRoles(snapshot.inputs.segmentation)
        return reading

    def finish(self, choices: Mapping[str, int] | None = None, reader: str = "") -> Report:
        """Bring the report up to date at once, and store it."""
        reading = self.apply(self.prepare()(), choices, reader)
        reading.finish()
        self.store()
        return reading.report

    def store(self) -> None:
        """Write the report into the scene, if it has changed."""
        if self.reading and self.applied:
            report, inputs = self.reading.report, self.applied.inputs
            if inputs.volume.GetScene() and not (
                self._stored and self._stored[0] is report and self._stored[1] == inputs
            ):
                store(report, inputs)
                self._stored = report, inputs

    def exchange(self, old: Sequence[Lesion], new: Sequence[Drawing.Shape]) -> None:
        """Replace lesions in the segmentation. The report follows with the next `apply`."""
        if not (self.reading and self.applied and self.isCurrent and self._holds(old)):
            raise InputError("The outlines have changed meanwhile. Try again once the report is up to date.")
        require_unsigned(self.reading.report)
        change = Editing.exchange(self.inputs.segmentation, old, new, self.applied.case.image.grid)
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
            self.adopt(last.report)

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
        """Changes whenever the nodes do, in a way that matters to the report."""
        inputs = self.inputs
        volumes = map(Volumes.modifiedTime, (inputs.volume, *inputs.otherPhases.values()))
        return *volumes, inputs.segmentation and Segments.modifiedTime(inputs.segmentation)


def annotate(
    volume: slicer.vtkMRMLVolumeNode,
    segmentation: slicer.vtkMRMLSegmentationNode | None = None,
    **options: Any,
) -> Report:
    """Annotate at once. A report that the scene holds of these nodes is updated, and keeps its decisions."""
    node = latestReportNode(volume, segmentation)
    inputs = replace((node and inputsOf(node)) or Inputs(volume, segmentation), **options)
    others = {parse_phase(phase): other for phase, other in inputs.otherPhases.items()}
    inputs = replace(
        inputs, pack=str(inputs.pack), phase=inputs.phase and parse_phase(inputs.phase), otherPhases=others
    )
    return Session(inputs, node and reportOf(node)).finish()
