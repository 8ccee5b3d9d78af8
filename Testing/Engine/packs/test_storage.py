import io
import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.damage import SAMPLES
from support.nodules import nodule_case
from vst_annotator.errors import OutputError, PackError, VSTError
from vst_annotator.learning import arrays
from vst_annotator.packs.models import model_file, model_of
from vst_annotator.packs.storage import builtin_folder, builtin_packs, load_pack, save_pack
from vst_annotator.packs.subject import Subject

SAMPLE = SAMPLES / "pack"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "pack")


def density(folder):
    case = nodule_case(hu=-300)
    return Subject(case, load_pack(folder)).of(case.lesions[0]).proposal("density")


def rewrite_model(folder, change):
    path = folder / model_file("density")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | change(members)).items():
            archive.writestr(name, content)


def npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def test_a_pack_of_the_first_format_still_answers():
    assert density(SAMPLE).values == ("2",)


@pytest.mark.parametrize("name", builtin_packs())
def test_a_shipped_pack_is_under_five_megabytes(name):
    assert sum(path.stat().st_size for path in (builtin_folder(name)).rglob("*")) < 5e6


def test_an_unknown_name_lists_the_built_in_packs():
    with pytest.raises(PackError, match="liver-ct, lung-nodule-ct"):
        load_pack("lung")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "Update VSTAnnotator"),
        ({"name": 1}, "Expected `str`"),
        ({"predictors": {}}, "must be in both"),
        ({"predictors": {"density": {"rule": "os.getcwd"}}}, "no rule 'os.getcwd'"),
        ({"predictors": {"density": {"rule": "checks.uncut"}}}, "cannot use the rule"),
        ({"predictors": {"density": {"rule": "model.predict", "needs": ["x"]}}}, "needs the check 'x'"),
        ({"predictors": {"density": {"rule": "model.predict", "settings": {"x": 1}}}}, "does not fit"),
        (
            {"predictors": {"density": {"rule": "model.predict", "settings": {"novelty_limit": ""}}}},
            "a number",
        ),
    ],
)
def test_a_wrong_manifest_is_refused_when_the_pack_is_opened(folder, change, message):
    (folder / "pack.json").write_text(json.dumps(json.loads((folder / "pack.json").read_text()) | change))
    with pytest.raises(PackError, match=message):
        load_pack(folder)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy(np.array([{}], object)), "other than numbers"),
        (npy(np.zeros(1)).replace(b"(1,), }       ", b"(99999999,), }"), "stated size"),
        (npy(np.array([np.nan])), "not finite"),
        (npy(np.array([10**6])), "damaged"),
    ],
    ids=["pickle", "false size", "nan", "wrong index"],
)
def test_a_model_holds_only_finite_numbers_that_fit_together(folder, content, message):
    rewrite_model(folder, lambda _: {"0.npy": content})
    with pytest.raises(PackError, match=message):
        density(folder)


def test_a_model_past_the_limit_is_refused(folder, monkeypatch):
    monkeypatch.setattr(arrays, "MOST_BYTES", 100)
    with pytest.raises(PackError, match="limit"):
        density(folder)


def test_a_link_out_of_the_pack_is_not_followed(folder, tmp_path):
    (folder / "vocabulary.csv").rename(tmp_path / "other.csv")
    (folder / "vocabulary.csv").symlink_to(tmp_path / "other.csv")
    with pytest.raises(PackError, match="outside"):
        load_pack(folder)


def test_no_terms_name_leads_out_of_the_models_folder_or_to_anothers_file():
    files = {model_file(name) for name in ("../x", "a/b", "A", "a", "con", "肝" * 200)}
    assert len({file.casefold() for file in files}) == 6
    assert all(Path(file).parent == Path("models") and len(file) < 80 for file in files)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_damage_gives_an_answer_or_our_own_error(folder):
    random, case, refused = np.random.default_rng(0), nodule_case(hu=-300), 0
    shapes = [(), (0,), (1,), (2,), (3,), (1, 1), (1, 3), (3, 1), (3, 3), (0, 2), (2, 1, 1)]

    def scrambled(content):
        content = bytearray(content)
        content[random.integers(len(content))] = random.choice(list(b'0 9-"[{,e\xff'))
        return bytes(content)

    def another_member(members):
        name = str(random.choice(list(members)))
        array = random.integers(-2, 3, shapes[random.integers(len(shapes))]).astype(
            random.choice(list("f?q"))
        )
        return {name: npy(array) if random.random() < 0.7 else scrambled(members[name])}

    for turn in range(400):
        shutil.copytree(SAMPLE, folder, dirs_exist_ok=True)
        path = folder / ("pack.json", "vocabulary.csv", model_file("density"))[min(turn % 8, 2)]
        rewrite_model(folder, another_member) if turn % 8 > 2 else path.write_bytes(
            scrambled(path.read_bytes())
        )
        try:
            Subject(case, load_pack(folder)).of(case.lesions[0]).proposals()
        except VSTError:
            refused += 1
    assert refused > 200


def save_again(folder, files=None):
    pack = load_pack(SAMPLE)
    return save_pack(folder, replace(pack.manifest, version="new"), pack.terms.values(), files or {})


def test_a_pack_is_replaced_whole_and_one_still_open_notices(folder):
    earlier = load_pack(folder)
    assert save_again(folder).manifest.version == "new"
    assert sorted(path.name for path in folder.parent.rglob("*")) == ["pack", "pack.json", "vocabulary.csv"]
    with pytest.raises(PackError, match="replaced while in use"):
        model_of(earlier, "density")


def test_saving_never_replaces_the_users_own_files(folder):
    (folder / "notes.txt").write_text("mine")
    for place in (folder, folder.parent, folder / "notes.txt"):
        with pytest.raises(OutputError):
            save_again(place)
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_write_that_fails_leaves_the_earlier_pack_whole(folder):
    with pytest.raises(OutputError):
        save_again(folder, {"pack.json/beneath-a-file": b""})
    assert density(folder).values == ("2",)
    assert [path.name for path in folder.parent.iterdir()] == ["pack"]


@pytest.mark.parametrize(
    ("after", "message"),
    [("density", "follows from itself"), ("x", "reads the term 'x', which the pack lacks")],
)
def test_a_term_that_follows_from_itself_or_from_nothing_is_our_own_error(folder, after, message):
    manifest = json.loads((folder / "pack.json").read_text())
    manifest["predictors"]["density"] = {
        "rule": "derived.follow_up",
        "settings": {"after": after, "needs": ""},
    }
    (folder / "pack.json").write_text(json.dumps(manifest))
    with pytest.raises(PackError, match=message):
        density(folder)
