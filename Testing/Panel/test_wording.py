"""The panel gives its own remedies, and never a Python argument."""

import numpy as np
import pytest

from support.dicom_files import save_series
from support.image_files import GRID, abdomen, save
from vst_annotator.errors import InputError
from VSTAnnotatorLib.Panel.Wording import inPanelTerms

CT, LABELS = abdomen()


@pytest.mark.parametrize(
    ("python", "panel"),
    [
        (
            "Remove them, or give `split=False`.",
            'Remove them, or untick "Each island of a segment is a lesion".',
        ),
        ("It has no size. Give `pixel_mm`.", "It has no size. Set its spacing in the Volumes module."),
        ("Give it the role liver, as in `roles={'liver': 1}`.", "Give it the role liver."),
        ("Rename it or give `columns={'mask': 'HEADER'}`.", "Rename it."),
        ("Choose one with `frame`.", "Choose one with the table's column frame."),
        ("Give its `pack`, or `terms='shape'`.", 'Give its pack, or terms "shape".'),
        ("There is no file `a=b c`.", "There is no file `a=b c`."),
    ],
)
def test_an_argument_becomes_the_panels_remedy(python, panel):
    assert inPanelTerms(InputError(python)) == panel


def open_worklist(reader, folder, image):
    save(folder / "seg.nrrd", LABELS)
    (folder / "cases.csv").write_text(f"case_id,image,mask\none,{image},seg.nrrd\n")
    reader["studyBox"].collapsed = False
    reader["worklistFolder"].text = str(folder / "reports")
    reader.with_file(folder / "cases.csv", lambda: reader.click("openWorklist"))


def test_unnamed_labels_lead_to_the_worklists_roles(reader, tmp_path):
    open_worklist(reader, tmp_path, save(tmp_path / "ct.nrrd", CT).name)
    assert '"liver=1, lesion=2" in the worklist\'s Roles' in reader.notice
    assert "`" not in reader.notice


def test_several_series_lead_to_the_tables_column(reader, tmp_path):
    origins = GRID.to_world([(k, 0, 0) for k in range(len(CT))])
    for number in (2, 3):
        save_series(tmp_path / "ct", np.add(CT, number), origins, (0.7, 0.7), SeriesNumber=number)
    open_worklist(reader, tmp_path, "ct")
    assert '"3" in the table\'s column series' in reader.notice
    assert "`" not in reader.notice


def test_the_remedy_names_the_checkbox_as_it_is_labelled(reader):
    assert reader["split"].text in inPanelTerms(InputError("give `split=False`"))
