import pytest

from support.reads import LEFT, RIGHT, A, B, outlined, started
from vst_annotator.case.geometry import Region
from vst_annotator.errors import InputError, OutputError
from vst_annotator.io.volumes.writing import write_image, write_labelmap
from vst_annotator.review.autosave import Autosave
from vst_annotator.review.case_list import file_stem
from vst_annotator.review.session import Reading
from vst_annotator.review.worklist import CaseStatus, Worklist


def test_each_edit_can_be_recovered_until_the_report_is_saved(tmp_path):
    reading, left, right = started(autosave=Autosave(tmp_path / "auto"))
    after_crash = Autosave(tmp_path / "auto")
    assert after_crash.recover(reading.case) is None
    for edit in (
        lambda: reading.accept_all(left),
        lambda: reading.decide(right, "shape", "ovoid"),
        reading.mark_rest_normal,
        reading.undo,
        lambda: reading.update(outlined(LEFT), reading.pack),
        reading.finish,
        lambda: reading.save(tmp_path / "report.csv"),
    ):
        edit()
        assert after_crash.recover(reading.case, A) == reading.report
    assert after_crash.recover(reading.case, B) is None
    assert after_crash.recover("another case") is None
    reading.save(tmp_path / "report.json")
    assert after_crash.recover(reading.case) is None


def test_opening_the_bare_proposals_again_keeps_the_work_that_a_crash_left(tmp_path):
    reading, left, _ = started(autosave=Autosave(tmp_path))
    bare = reading.report
    reading.accept_all(left)
    Autosave(tmp_path).save(bare)
    assert Autosave(tmp_path).recover(reading.case) == reading.report
    reading.undo()
    assert Autosave(tmp_path).recover(reading.case) is None


def test_a_crash_in_mid_write_loses_only_that_edit(tmp_path):
    reading, left, right = started(autosave=Autosave(tmp_path))
    reading.accept_all(left)
    before = reading.report
    reading.accept_all(right)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-40])
    assert Autosave(tmp_path).recover(reading.case) == before


def test_an_edit_that_cannot_be_saved_says_so_and_is_kept(tmp_path):
    (tmp_path / "file").touch()
    reading, left, _ = started(autosave=Autosave(tmp_path / "file"))
    with pytest.raises(OutputError):
        reading.accept_all(left)
    assert reading.report.readers == (A,)


@pytest.fixture
def table(tmp_path):
    image = outlined().image
    write_image(tmp_path / "ct.nrrd", image)
    write_labelmap(tmp_path / "mask.nrrd", image, {1: Region.of(LEFT | RIGHT)})
    rows = ["case_id,image,mask,reader", "../x,ct.nrrd,mask.nrrd,", "2,ct.nrrd,mask.nrrd,"]
    (tmp_path / "cases.csv").write_text("\n".join([*rows, f"3,ct.nrrd,mask.nrrd,{B}"]))
    return tmp_path / "cases.csv"


def test_a_worklist_resumes_where_its_reader_stopped_and_keeps_readers_apart(table, tmp_path):
    worklist = Worklist(table, tmp_path / "study", A)
    first, second = worklist.items
    pack = started()[0].pack
    reading = Reading.start(worklist.read_case(second), pack, A, autosave=worklist.autosave(second))
    reading.finish()
    reading.mark_rest_normal()

    again = Worklist(table, tmp_path / "study", A)
    assert again.next_item().case_id == "2"
    assert again.report(again.next_item()) == reading.report
    reading.sign()
    assert (worklist.state(second), worklist.next_item()) == (CaseStatus.SIGNED, first)
    reading.amend()
    reading.sign()
    assert sorted(path.name for path in worklist.folder.glob("*.json")) == ["2.json", "2~v2.json"]

    colleague = Worklist(table, tmp_path / "study", B)
    assert [colleague.state(item) for item in colleague.items] == [CaseStatus.NEW] * 3
    with pytest.raises(InputError, match="work of Reader A"):
        colleague.save(colleague.items[1], reading.report)


def test_names_stay_text_and_distinct_as_files():
    names = ["../x", "..", "x", "a/b", "a\\b", "a_b", "=1+1", "CON", "nul.txt", "x.", "肝" * 200, "CT* [HU]"]
    stems = [file_stem(name) for name in names]
    assert len(set(stems)) == len(names)
    assert all(
        len(stem.encode()) < 230 and stem[0] != "." and not set(stem) & set("/\\*:=") for stem in stems
    )
    assert (file_stem("LIDC 1_a.2"), file_stem("Läsion 肝")[:7]) == ("LIDC 1_a.2", "Lasion~")


@pytest.mark.parametrize("begun", [False, True])
def test_two_readers_of_one_report_on_one_account_keep_their_own_work(tmp_path, begun):
    start, left, right = started()
    if begun:
        start.decide(right, "shape", "round")
    first, second = (Reading(start.report, name, autosave=Autosave(tmp_path / "auto")) for name in (A, B))
    first.decide(left, "shape", "round")
    second.update(start.case, start.pack)
    second.decide(left, "shape", "ovoid")
    second.undo()
    second.decide(left, "contents", "fat")
    first.decide(left, "contents", "gas")
    later = Autosave(tmp_path / "auto")
    assert [later.recover(start.case, name) for name in (A, B)] == [first.report, second.report]
    second.save(tmp_path / "report.json")
    assert [later.recover(start.case, name) for name in (A, B)] == [first.report, None]


def test_saving_after_readers_took_turns_leaves_no_autosave(tmp_path):
    reading, left, right = started(autosave=Autosave(tmp_path / "auto"))
    reading.accept_all(left)
    reading.reader = B
    reading.accept_all(right)
    assert Autosave(tmp_path / "auto").recover(reading.case, B) == reading.report
    reading.save(tmp_path / "report.json")
    assert not list((tmp_path / "auto").iterdir())
