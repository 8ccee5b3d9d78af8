import vst_annotator as vst
from vst_annotator.organs.liver.simulation.cohort import write_cohort


def test_a_pack_learned_from_one_workbook_holds_on_the_new_patients_of_the_other(tmp_path):
    training, outside = write_cohort(tmp_path)
    vst.train(training, tmp_path / "pack", terms=["border", "contrast"], ordinal=["contrast"], jobs=1)
    figures = vst.evaluate(outside, pack=tmp_path / "pack", jobs=1).to_frame()
    assert list(figures["patients"]) == [20, 20]
    assert (figures["kappa"] > 0.6).all()
