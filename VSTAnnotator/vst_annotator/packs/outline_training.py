"""From outlined images to a pack that refines outlines and tells the classes of objects."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from vst_annotator.case.assembly import image_hash
from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.case.islands import islands
from vst_annotator.case.patients import patient_key, without_issuer
from vst_annotator.errors import InputError, VSTError
from vst_annotator.features.extraction import extract_features
from vst_annotator.files import PathLike
from vst_annotator.io.cases import read_image, read_labels
from vst_annotator.io.tables.table import CLASS_TERM, Row
from vst_annotator.learning.arrays import to_npz
from vst_annotator.outlines.blocks import labelled_blocks, train_blocks
from vst_annotator.outlines.border_network import TrainingOutline, train_border_network
from vst_annotator.outlines.refining import Outliner, slice_parts
from vst_annotator.outlines.view import View
from vst_annotator.packs.card import CardContent
from vst_annotator.packs.examples import Example
from vst_annotator.packs.image_kind import ImageKind
from vst_annotator.packs.outlining import NO_PACK, OUTLINER_FILE
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.problems import Recipe, learning_problems
from vst_annotator.packs.training import RESEARCH_ONLY, Tracker, Trained, train, write_pack

CLASS_LEARNER, CLASS_FAMILIES = "tissue", ("tissue",)
LEAST_PIXELS = 40  # Less is a speck, left by the brush.
LEAST_OBJECTS = 5
MOST_OUTLINES = 2_500  # Of more, an even sample is kept, so memory does not grow with the table.


@dataclass
class TrainingSet:
    """Outlines for the outliner and examples for the classes, gathered an image at a time."""

    names: Mapping[int, str] = field(default_factory=dict)  # Of the classes, by label value.
    seed: int = 0
    outlines: list[tuple[TrainingOutline, np.ndarray]] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    colour: bool | None = None
    seen: int = 0

    def add_row(self, row: Row) -> None:
        try:
            if row.image is None or not row.masks:
                raise InputError("it needs an image and a mask.")
            image = read_image(row.image, series=row.series, frame=row.frame, pixel_mm=row.pixel_mm)
            labels = [pair for mask in row.masks for pair in read_labels(mask, image).items()]
            if row.mask_labels:
                labels = [pair for pair in labels if str(pair[0]) in row.mask_labels]
                if not labels:
                    raise InputError(f"its mask has no label {row.mask_labels[0]}.")
            key = without_issuer(patient_key(row.patient_id) or image.patient_key)
            case = Case(row.case_id, image, (), patient_key=key)
            self.add(case, labels, row.patient_id or key or row.case_id, row.fold, row.line)
        except VSTError as error:
            raise InputError(f"Line {row.line} of the table: {error}") from error

    def add(
        self, case: Case, labels: Sequence[tuple[int, Region]], patient: str, fold: str = "", line: int = 0
    ) -> None:
        """Each island of a label is an object, and the label's value its class."""
        colour = case.image.colour is not None
        if self.colour not in (None, colour):
            raise InputError("some images are in colour and some grey. Train a pack for each kind.")
        self.colour, everything = colour, Region.union(*(region for _, region in labels))
        for label, region in labels:
            for island in (part for part in islands(region) if part.count >= LEAST_PIXELS):
                self._add_outlines(case, island, everything)
                lesion = Lesion.of(island)
                example = Example(
                    lesion=f"{case.id}/{line}/{lesion.id}",
                    patient=patient,
                    features=extract_features(case, lesion, CLASS_FAMILIES).values,
                    labels={CLASS_TERM: (self.names.get(label, str(label)),)},
                    fold=fold,
                    # A picture's edge cuts structures all the time, and they keep their class.
                    kind=replace(ImageKind.of(case, lesion), cut_in_plane=True),
                    origin=f"line {line}",
                    outline=island.digest,
                    line=line,
                    image_hash=image_hash(case.image),
                    patient_key=case.patient_key,
                )
                self.examples.append(example)

    def classes(self, recipe: Recipe, name: str, track: Tracker = lambda items, _: items) -> Trained:
        """Without a term, if there is but one class or too little of the others."""
        several = len({example.labels[CLASS_TERM] for example in self.examples}) > 1
        problems, left_out = learning_problems(self.examples, recipe) if several else ({}, {})
        if problems:
            return train(self.examples, recipe, name, track)
        return Trained(
            replace(NO_PACK.manifest, name=name, limits=(RESEARCH_ONLY,)),
            {},
            {},
            CardContent(left_out=left_out),
        )

    def outliner(self, steps: Iterable[int], total: int) -> Outliner:
        if len(self.outlines) < LEAST_OBJECTS:
            raise InputError(
                f"The masks hold {len(self.outlines)} objects of {LEAST_PIXELS} pixels or more. "
                f"Learning needs at least {LEAST_OBJECTS}, and works well from about 100."
            )
        outlines, blocks = zip(*self.outlines, strict=True)
        return Outliner(
            train_border_network(outlines, steps, total, self.seed),
            train_blocks(blocks, self.seed),
            bool(self.colour),
        )

    def _add_outlines(self, case: Case, island: Region, everything: Region) -> None:
        for part in slice_parts(island):
            if part.count < LEAST_PIXELS:
                continue
            # Reservoir sampling: once the list is full, each new outline may replace a random one.
            place = self.seen
            self.seen += 1
            if place >= MOST_OUTLINES:
                place = int(np.random.default_rng([self.seed, self.seen]).integers(self.seen))
            if place < MOST_OUTLINES:
                view = View.around(case.image, part)
                blocks = labelled_blocks(view, view.mask(everything))
                self.outlines[place : place + 1] = [(TrainingOutline.of(view), blocks)]


def write_outlining_pack(
    folder: PathLike, training: TrainingSet, trained: Trained, outliner: Outliner
) -> Pack:
    content, patients = to_npz(outliner), len({example.patient for example in training.examples})
    summary = (
        f"Refines rough outlines in {'colour' if outliner.colour else 'grey'} images, as learned from "
        f"{len(training.outlines):,} outlines of {patients:,} patients. Its outlines have not been scored."
    )
    manifest = replace(
        trained.manifest,
        version=hashlib.sha256(trained.manifest.version.encode() + content).hexdigest()[:10],
        summary=f"{summary} {trained.manifest.summary}".strip(),
    )
    return write_pack(folder, replace(trained, manifest=manifest), {OUTLINER_FILE: content})
