"""How liver-ct's learned terms agree with the model-labelled lesions, and with DeepLesion's radiologists.

python Testing/Benchmarks/liver_terms.py DATA [tags]

With `tags` it scores DeepLesion's `test` split instead. That is for a finished model, never for tuning.

The truth is what most of the three passes said, and an abstention counts as an error. Of one patient's five
repeat scans only the first is scored. The one-feature rule is chosen within each fold, from the same family.
After the third that was set aside had first been scored, the span of an edge on coarse pixels and the limit
for "round" were changed, on other evidence.
"""

import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
from sklearn.metrics import cohen_kappa_score
from sklearn.tree import DecisionTreeClassifier

import vst_annotator as vst
from vst_annotator.reports.standing import is_doubtful

sys.path.append(str(Path(__file__).parents[1]))
from Models.liver_ct import training
from Models.liver_ct.items import TERMS, located, read_items, read_rows, read_scan

PACK = vst.load_pack("liver-ct")
RESAMPLES = 400
TAGS = {
    "hypoattenuation": ("density", "hypodense"),
    "indistinct": ("margin_definition", "poorly defined"),
    "heterogeneous": ("uniformity", "heterogeneous"),
    "cyst": ("composition", "cystic"),
}


def consensus(item, name):
    """What most passes said. Where all three differ, the first."""
    return Counter(value for value in item.labels[name] if value != "?").most_common(1)[0][0]


def kappas(items, answers, weights=None):
    """For each term. `answers` is by item and term; no answer is an error."""
    return [
        cohen_kappa_score(
            [consensus(item, name) for item in items],
            [answers[item][name] for item in items],
            sample_weight=weights,
        )
        for name in TERMS
    ]


def show(title, figures):
    print(f"{title:44}", *(f"{figure:.2f}" for figure in figures), f"mean {np.mean(figures):.3f}")


def show_with_interval(title, items, answers):
    show(f"{title}, {len(items)} of {len({item.patient for item in items})} patients", kappas(items, answers))
    _, patient = np.unique([item.patient for item in items], return_inverse=True)
    count = patient.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.ones(count) / count, RESAMPLES)
    means = [np.mean(kappas(items, answers, draw[patient])) for draw in draws]
    print("  95% interval of the mean:", np.nanpercentile(means, (2.5, 97.5)).round(2))


def one_feature_answers(examples, lesions):
    """Of the thresholds on one feature that fit the other patients best."""
    names = sorted(examples[0].features)
    inputs = np.array([[each.features[name] for name in names] for each in examples])
    weights, patients = np.array([each.weight for each in examples]), np.array([e.patient for e in examples])
    features = {item: vst.extract_features(*rest, ["appearance"]).values for item, *rest in lesions}
    answers = {item: {} for item in features}
    for term in TERMS:
        values = PACK.terms[term].value_names
        labels = np.array([each.shares[term].argmax() for each in examples])
        for patient in {item.patient for item in features}:
            seen = patients != patient
            column, rule = best_rule(inputs[seen], labels[seen], weights[seen], len(values))
            for item in features:
                if item.patient == patient:
                    answers[item][term] = values[rule.predict([[features[item][names[column]]]])[0]]
    return answers


def best_rule(inputs, labels, weights, value_count):
    columns = inputs.T[..., None]
    rules = [
        DecisionTreeClassifier(max_leaf_nodes=value_count).fit(each, labels, weights) for each in columns
    ]
    scores = [rule.score(each, labels, weights) for rule, each in zip(rules, columns, strict=True)]
    return np.argmax(scores), rules[np.argmax(scores)]


def passes_kappa(items, name):
    """The mean over the three pairs of passes."""
    passes = zip(*(item.labels[name] for item in items), strict=True)
    return np.mean([cohen_kappa_score(*pair) for pair in combinations(passes, 2)])


def show_unsure(title, items, proposals):
    given = [(item, name, proposals[item][name]) for item in items for name in TERMS]
    marks = [
        (is_doubtful(said), said.value != consensus(item, name)) for item, name, said in given if said.values
    ]
    marked, wrong = np.array(marks).T
    print(
        f"{title}: {len(marks)} of {len(given)} answered, {wrong.sum()} wrong. The unsure mark is on "
        f"{marked.mean():.1%} of the answers and {marked[wrong].mean():.1%} of the errors."
    )


def labels(data):
    lesions = list(located(data, [item for item in read_items() if item.in_liver]))
    examples = list(training.examples_of(PACK, lesions))
    scored = [each for each in lesions if training.is_scored(*each)]
    proposals = training.held_out_proposals(PACK, examples, scored)
    answers = {item: {name: each.value for name, each in said.items()} for item, said in proposals.items()}
    items, by_rule = list(proposals), one_feature_answers(examples, scored)
    untouched = [item for item in items if item.untouched]
    counts = Counter(item.patient for item in items)

    print("Kappa of", ", ".join(TERMS))
    show("One pass against another", [passes_kappa(items, name) for name in TERMS])
    show_with_interval("All", items, answers)
    show("  best one-feature rule", kappas(items, by_rule))
    show("  each patient counting once", kappas(items, answers, [1 / counts[item.patient] for item in items]))
    show("  without lits_117", kappas([item for item in items if item.patient != "lits_117"], answers))
    show("  DeepLesion alone", kappas([item for item in items if "deeplesion" in item.file], answers))
    show_with_interval("Untouched", untouched, answers)
    show("  best one-feature rule", kappas(untouched, by_rule))
    show_unsure("All", items, proposals)
    show_unsure("Untouched", untouched, proposals)


def tags(data):
    """An empty tag means "not mentioned", so the untagged lesions hold many that could have had it."""
    rows = read_rows(data / "deeplesion" / "labels.csv")
    rows = [row for row in rows if (row["folder"], row["split"]) == ("liver", "test")]
    findings = [
        vst.annotate(read_scan(data, f"deeplesion/liver/{row['id']}"), PACK).lesions[0] for row in rows
    ]
    for tag, (term, value) in TAGS.items():
        for flag, title in (("1", "tagged"), ("0", "untagged")):
            said = [
                each.answers[term].value for each, row in zip(findings, rows, strict=True) if row[tag] == flag
            ]
            proposed, answered = sum(value in each for each in said), sum(map(bool, said))
            print(f"{tag}, {title}: {value} in {proposed} of {len(said)}; {answered} answered")


if __name__ == "__main__":
    (tags if sys.argv[2:] == ["tags"] else labels)(Path(sys.argv[1]))
