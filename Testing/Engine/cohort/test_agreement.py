import csv
import io

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from support.command import vst
from support.reads import LEFT, RIGHT, A, B, ball, started
from vst_annotator.cohort.agreement.output import disagreements
from vst_annotator.cohort.agreement.ratings import Rating, read_ratings
from vst_annotator.cohort.agreement.statistics import agreements
from vst_annotator.errors import InputError
from vst_annotator.packs.vocabulary import Scale, Term

GRADED = ("subtlety", "sphericity", "margin", "lobulation", "spiculation", "texture")


def test_agreement_on_the_nodules_matches_independent_libraries(data):
    path = data / "lung-nodules/readers.csv"
    with path.open() as file:
        rows = list(csv.DictReader(file))
    cases = {name: index for index, name in enumerate(dict.fromkeys(row["case_id"] for row in rows))}
    for term, ratings in read_ratings([path], (*GRADED, "calcification"), GRADED, {}).items():
        grid = np.full((4, len(cases)), np.nan)
        for row in rows:
            grid[int(row["reader"]) - 1, cases[row["case_id"]]] = row[term.name]
        alpha, first_pair, *_ = agreements(term, ratings)
        assert alpha.value == pytest.approx(krippendorff.alpha(grid, level_of_measurement=str(term.scale)))
        assert alpha.low < alpha.value < alpha.high
        both = grid[:2, np.isfinite(grid[:2]).all(axis=0)].astype(int)
        weights = "quadratic" if term.name in GRADED else None
        assert first_pair.value == pytest.approx(cohen_kappa_score(*both, weights=weights))


def rated(*readers):
    return [
        Rating(str(case), "", str(case), str(reader), (str(value),))
        for reader, values in enumerate(readers)
        for case, value in enumerate(values)
    ]


@pytest.mark.parametrize(("patients", "low"), [(2, -0.684), (10, 0.383), (100, 0.928)])
def test_full_agreement_is_as_sure_as_its_patients_are_many(patients, low):
    answers = [1, 2] * (patients // 2)
    found = list(agreements(Term("size", "Size", scale=Scale.NUMBER), rated(answers, answers)))
    assert len(found) == 2
    for each in found:
        assert (each.low, each.value, each.high) == pytest.approx((low, 1, 1), abs=1e-3)


def test_numbers_are_compared_by_their_difference():
    sizes = np.random.default_rng(0).normal(30, 3, (2, 40)).round(1) + np.arange(40)
    (alpha,) = agreements(Term("size", "Size", Scale.NUMBER), rated(*sizes), named_readers=False)
    assert alpha.value == pytest.approx(krippendorff.alpha(sizes, level_of_measurement="interval"))


def test_one_constant_answer_gives_no_figure_but_full_observed_agreement():
    alpha, _ = agreements(Term("rim", "Rim"), rated("aaa", "aaa"))
    assert np.isnan(alpha.value)
    assert (alpha.observed, alpha.by_chance) == (1, 1)


def test_readers_own_outlines_are_matched_and_bulk_counts_for_nothing(tmp_path):
    first, left, right = started(blind=True)
    first.decide(left, "density", "hypodense")
    first.decide(right, "density", "isodense")
    first.save(tmp_path / "a.json")
    first.save(tmp_path / "a.ttl")
    second, left, right = started(ball(-25, 10), RIGHT, reader=B)
    second.decide(left, "density", "hyperdense")
    second.accept_all(right)
    second.save(tmp_path / "b.json")
    ratings = read_ratings([tmp_path], (), (), {})
    ((term, own),) = ratings.items()
    found = {(each.first, each.second): (each.n, each.observed, each.blind) for each in agreements(term, own)}
    assert (found[A, B], found[A, "model"], found[B, "model"]) == ((1, 0, 1), (2, 0.5, 1), (1, 0, 0))
    listed = {row["readers"] for row in disagreements(ratings)}
    assert listed == {"Reader A: hypodense; Reader B: hyperdense", "Reader A: isodense"}


def test_a_table_is_compared_with_the_models_reports(tmp_path):
    started(LEFT)[0].save(tmp_path / "model.json")
    (tmp_path / "said.csv").write_text("case_id,density\nphantom,Hypodense\n")
    ((term, own),) = read_ratings([tmp_path / "said.csv", tmp_path / "model.json"], (), (), {}).items()
    assert [(each.second, each.observed) for each in agreements(term, own)] == [("model", 1)]


def test_a_reader_who_rates_a_case_twice_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("case_id,reader,rim\n1,A,thin\n1,a ,thick\n")
    with pytest.raises(InputError, match="lines 2 and 3"):
        read_ratings([tmp_path / "t.csv"], (), (), {})


def test_the_command_writes_figures_a_plot_and_what_to_settle(tmp_path):
    said = [
        f"{case};{reader};{1 + (case + (case == 2 and reader == 'B') * 2) % 4}"
        for case in range(8)
        for reader in "AB"
    ]
    (tmp_path / "t.csv").write_text("\n".join(["Case ID;Reader;$grade$", *said]), "utf-8-sig")
    outputs = "--plot", tmp_path / "a.svg", "--disagreements", tmp_path / "d.csv"
    done = vst("agreement", tmp_path / "t.csv", "--ordinal", "$grade$", "--csv", *outputs)
    measures = [row["measure"] for row in csv.DictReader(io.StringIO(done.stdout))]
    assert measures == ["alpha (ordinal)", "weighted kappa"]
    assert (tmp_path / "d.csv").read_text().splitlines()[1:] == ["$grade$,2,,2,A: 3; B: 1,"]
    assert b"$grade$" in (tmp_path / "a.svg").read_bytes()


def test_a_comma_that_may_part_thousands_is_refused_unless_the_column_shows_its_meaning(tmp_path):
    def volumes(other):
        (tmp_path / "t.csv").write_text(f"case_id;reader;volume\na;A;1,200\na;B;{other}\n")
        (ratings,) = read_ratings(
            [tmp_path / "t.csv"], (), (), {"volume": Term("volume", "", Scale.NUMBER)}
        ).values()
        return [rating.values for rating in ratings]

    assert volumes("1,5") == [("1.2",), ("1.5",)]
    with pytest.raises(InputError, match="line 2: the comma in 1,200"):
        volumes("950")


def test_a_row_whose_report_has_several_lesions_or_is_missing_is_refused_and_not_dropped(tmp_path):
    started()[0].save(tmp_path / "model.json")
    for case_id, message in (("phantom", "a row is one lesion, but .* has 2"), ("other", ".* has no report")):
        (tmp_path / "said.csv").write_text(f"case_id,density\n{case_id},hypodense\n")
        with pytest.raises(InputError, match=f"line 2: {message}"):
            read_ratings([tmp_path / "said.csv", tmp_path / "model.json"], (), (), {})
