"""A mask file is edited elsewhere after its report was saved."""

from itertools import product

import numpy as np

from support.image_files import save, save_segmentation
from support.reads import A, small_pack
from vst_annotator import Reading, read_case, read_report
from vst_annotator.case.geometry import Grid
from vst_annotator.reports.report import Status

GRID = Grid.axial((8, 42, 58), (1, 1, 1))
LABELS = np.zeros(GRID.shape, np.uint8)
for row, column in product(range(7), range(10)):
    LABELS[2:5, 4 + 5 * row : 7 + 5 * row, 4 + 5 * column : 7 + 5 * column] = 1 + (row > 3)


def reopened(folder, where, value, names=("Lesion A", "Lesion B")):
    """All 70 islands have a decision. Then the file gets other names, and `value` at `where`."""
    image = save(folder / "ct.nrrd", np.where(LABELS, 40, 110).astype(np.int16), GRID)

    def case(labels, names):
        segments = [{"Name": name} for name in names]
        return read_case(image, save_segmentation(folder / "s.seg.nrrd", [labels], segments, GRID))

    first = Reading.start(case(LABELS, ("Lesion A", "Lesion B")), small_pack(), A)
    first.finish()
    for finding in first.report.lesions:
        first.decide(finding.id, "density", "hypodense")
    first.save(folder / "r.json")
    labels = LABELS.copy()
    labels[where] = value
    return Reading(read_report(folder / "r.json"), A), case(labels, names)


def test_renaming_and_erasing_an_island_keep_each_id_and_decision(tmp_path):
    reading, case = reopened(tmp_path, np.s_[:, :8, :8], 0, ("Metastasis", "Metastasis"))
    before = {finding.id: finding.answers["density"].decision for finding in reading.report.lesions}
    reading.update(case, small_pack())
    assert len(reading.report.lesions) == 69
    assert all(each.answers["density"].decision == before[each.id] for each in reading.report.lesions)


def test_an_edited_contour_alone_is_out_of_date_and_keeps_its_decision(tmp_path):
    reading, case = reopened(tmp_path, (2, 4, 4), 0)
    reading.update(case, small_pack())
    answers = [finding.answers["density"] for finding in reading.report.lesions]
    assert [answer.value for answer in answers if answer.status is Status.OUT_OF_DATE] == ["hypodense"]


def test_a_split_and_a_merge_each_ask_the_reader(tmp_path):
    for name, where, value in (("split", np.s_[:, 5, :8], 0), ("merge", np.s_[3, 5, 7:9], 1)):
        reading, case = reopened(tmp_path / name, where, value)
        assert len(reading.questions(case)) == 1
