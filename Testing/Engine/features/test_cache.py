import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import metadata
from types import SimpleNamespace

import pytest

from support.phantoms import ball_case
from vst_annotator.case.geometry import Grid
from vst_annotator.features import cache
from vst_annotator.features.cache import cache_file, cached_features
from vst_annotator.features.extraction import extract_features
from vst_annotator.features.family import Family

CASE = ball_case(5)


@pytest.fixture(autouse=True)
def computed(monkeypatch, tmp_path):
    """The families that have been computed rather than looked up."""
    monkeypatch.setenv("VST_CACHE", str(tmp_path / "cache"))
    names, results = [], Family.results
    monkeypatch.setattr(
        Family, "results", lambda self, patches: names.append(self.name) or results(self, patches)
    )
    return names


def features_of(case=CASE, families=("position",), extract=cached_features):
    found = extract(case, case.lesions[0], families)
    return found.values, found.missing


def test_a_second_run_computes_only_new_families_and_gives_the_same_values_and_reasons(computed):
    case = replace(CASE, anatomy={})
    features_of(case)
    again = features_of(replace(case, id="renamed"), ["position", "lbp"])
    assert computed == ["position", "lbp"]
    assert again == features_of(case, ["position", "lbp"], extract_features)
    assert again[1]["position_left_mm"] == "Needs a liver mask."


@pytest.mark.parametrize(
    "changed",
    [
        ball_case(5, seed=1),
        replace(CASE, anatomy={}),
        replace(CASE, organ_type=replace(CASE.organ_type, tissue="parenchyma")),
        replace(CASE, lesions=ball_case((5, 4, 4)).lesions),
        replace(CASE, image=replace(CASE.image, grid=Grid.axial(CASE.image.grid.shape, (1, 2, 2)))),
        replace(CASE, image=replace(CASE.image, stated_thickness_mm=10)),
        replace(CASE, image=replace(CASE.image, quantity="iodine")),
    ],
)
def test_other_voxels_outlines_or_spacing_are_computed_afresh(changed, computed):
    features_of()
    features_of(changed)
    assert computed == ["position"] * 2


@pytest.mark.parametrize("pattern", ["case/geometry.py", "measure/patch.py", "features/**/*.py", "**/*.npz"])
def test_after_an_edit_anywhere_in_the_engine_values_are_computed_afresh(
    pattern, monkeypatch, tmp_path, computed
):
    monkeypatch.setattr(cache, "_code_digest", cache._code_digest.__wrapped__)
    features_of()
    copy = shutil.copytree(cache._PACKAGE, tmp_path / "engine", ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(cache, "_PACKAGE", copy)
    features_of()
    assert len(computed) == 1
    with next(copy.glob(pattern)).open("ab") as file:
        file.write(b"\n")
    features_of()
    assert len(computed) == 2


def test_another_version_of_a_library_changes_the_key(monkeypatch):
    before = cache._code_digest()
    monkeypatch.setattr(metadata, "distributions", lambda name: [SimpleNamespace(version="0")])
    assert cache._code_digest.__wrapped__() != before


def test_a_family_whose_code_is_not_ours_is_never_cached(monkeypatch, computed):
    ours = cache.family("position")
    monkeypatch.setattr(cache, "family", lambda _: replace(ours, compute=lambda patch: ours.compute(patch)))
    assert features_of() == features_of()
    assert len(computed) == 2


def test_the_cache_can_be_turned_off(monkeypatch, tmp_path, computed):
    monkeypatch.setenv("VST_CACHE", "off")
    monkeypatch.chdir(tmp_path)
    assert features_of() == features_of()
    assert (len(computed), list(tmp_path.iterdir())) == (2, [])


def test_a_damaged_cache_is_replaced(computed):
    expected = features_of()
    cache_file().write_bytes(b"not a database" * 100)
    assert features_of() == features_of() == expected
    assert len(computed) == 2


def test_a_folder_that_cannot_be_made_does_no_harm(tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert features_of() == features_of(extract=extract_features)


def test_the_oldest_entries_make_room(monkeypatch, computed):
    monkeypatch.setattr(cache, "LIMIT_BYTES", 100_000)
    cases = [ball_case(3, seed=seed) for seed in range(12)]
    for case in [*cases, cases[-1]]:
        features_of(case, ["signature"])
    assert len(computed) == 12
    assert cache_file().stat().st_size < 150_000


def test_writers_at_the_same_time_lose_nothing(computed):
    cases = [ball_case(3, seed=seed) for seed in range(8)]
    with ThreadPoolExecutor(8) as pool:
        first = list(pool.map(lambda case: features_of(case, ["lbp"]), cases))
    assert [features_of(case, ["lbp"]) for case in cases] == first
    assert len(computed) == 8
