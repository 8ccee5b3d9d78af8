import numpy as np
import pytest

from support.nodules import plain_examples
from vst_annotator.errors import InputError
from vst_annotator.packs.labels import targets_of, term_of
from vst_annotator.packs.problems import Recipe, learning_problems
from vst_annotator.packs.training import train
from vst_annotator.packs.vocabulary import Scale, Term, Value

GRADES = Term(
    "t", "T", Scale.ORDINAL, tuple(Value(name, key=key) for key, name in zip("0123", "wxyz", strict=True))
)


def test_readers_of_one_lesion_are_pooled_and_blanks_are_no_labels():
    examples = plain_examples(["0", "y", "2,0", "", "1"], lesion="aaabc", patient="aaabc", reader="ABCAA")
    lesions, targets = targets_of(GRADES, "t", examples)
    assert [lesion.lesion for lesion in lesions] == ["a", "c"]
    assert targets.values == ("w", "x", "y")
    assert targets.readers.tolist() == [3, 1]
    assert targets.mean_grades == pytest.approx([4 / 3, 1])
    assert targets.consensus.argmax(axis=1).tolist() == [2, 1]


def test_without_a_vocabulary_numbers_are_in_numeric_order_and_a_bar_means_several_values():
    assert term_of("t", plain_examples(["10", "9", "2"]), None, True).value_names == ("2", "9", "10")
    assert term_of("t", plain_examples(["a|b", "a"]), None, False).scale is Scale.MULTIPLE


@pytest.mark.parametrize(
    ("labels", "fields", "options", "message"),
    [
        (["0", "7"], {}, {"vocabulary": {"T": GRADES}}, 'line 3: "7" is not a value of "t"'),
        (["0|1"], {}, {"vocabulary": {"t": GRADES}}, "takes one value"),
        (["1", "2"], {"lesion": "aa", "reader": "AA"}, {}, "A already gave this lesion another"),
        (["low", "high"], {}, {"ordinal": ("t",)}, "List its values in order"),
        (["1"], {}, {"ordinal": ("u",)}, "not among the terms"),
        (["a", "b"] * 6, {"fold": "121212121212", "patient": "aabcdefghijk"}, {}, "this patient is in fold"),
        (["a", "b"] * 6, {"fold": "1" * 12}, {}, "nothing to train on"),
        (["a", "b"] * 6, {"fold": ["1", "2", ""] * 4}, {}, "line 4: the fold is empty"),
    ],
)
def test_labels_that_cannot_be_right_are_refused_with_their_line(labels, fields, options, message):
    with pytest.raises(InputError, match=message):
        learning_problems(plain_examples(labels, **fields), Recipe(("t",), **options))


def test_a_term_with_too_few_examples_is_left_out_with_the_counts():
    problems, left_out = learning_problems(plain_examples(["no"] * 30 + ["yes"] * 4), Recipe(("t",)))
    assert not problems
    assert "no: 30, yes: 4" in left_out["t"]


def test_a_value_seen_once_is_named_as_rare_and_the_order_of_rows_changes_nothing():
    examples = plain_examples(["a", "b"] * 10 + ["c"])
    trained, again = (train(rows, Recipe(("t",)), "pack") for rows in (examples, examples[::-1]))
    assert "Too rare" in trained.account.left_out["t = c"]
    assert trained.manifest == again.manifest


def test_unscored_labels_are_learned_from_but_count_in_no_figure():
    unscored = [frozenset("t" if index < 8 else "") for index in range(20)]
    inputs = np.arange(20)[:, None] % 2 + np.random.default_rng(0).normal(0, 0.1, (20, 2))
    trained = train(plain_examples(["a", "b"] * 10, inputs, unscored=unscored), Recipe(("t",)), "pack")
    assert trained.account.evaluations["t"].count == 12
    assert len(trained.models["t"].lines) == 20
