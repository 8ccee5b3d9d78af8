"""Does teaching help? A pack trained on 30 lung nodules is fed one radiologist's ratings of further ones.

The ratings go through Reading and teach, as a reader's do. Each pack is scored on the nodules of fold 0 that
three or more radiologists read; no pack learns from a patient of that fold.

Usage: python Testing/Benchmarks/learning_curve.py DATA
"""

import random
import sys
import tempfile
from pathlib import Path

import numpy as np

from vst_annotator.io.tables.table import read_row, read_table
from vst_annotator.learning.learners import default_families
from vst_annotator.packs.examples import examples_of_rows
from vst_annotator.packs.models import learned_terms, model_of
from vst_annotator.packs.problems import Recipe, matrix
from vst_annotator.packs.training import train, write_pack
from vst_annotator.packs.vocabulary_file import read_vocabulary, value_spellings
from vst_annotator.review.session import Reading
from vst_annotator.review.teaching import teach

TERMS = ("subtlety", "sphericity", "margin", "lobulation", "spiculation", "texture")
FIRST, STEPS = 30, (30, 100, 300, 1000)


def review(row, ratings, pack):
    reading = Reading.start(read_row(row, split=False), pack, "Reader A")
    reading.finish()
    for name, term in pack.terms.items():
        reading.decide(reading.report.lesions[0].id, name, value_spellings(term)[ratings.values(name)[0]])
    reading.sign()
    return reading.report


def score(title, pack, rows, examples, constants):
    """Against the readers' mean grade. Where the pack abstains, the constant answers."""
    correlations, errors, answered = [], [], []
    for term in learned_terms(pack):
        truth = np.array([float(row.values(f"{term}_mean")[0]) for row in rows])
        model = model_of(pack, term)
        said = model.predict(matrix(examples, model.features))
        scores = np.where(said.answered, said.scores, constants[term])
        correlations.append(np.corrcoef(scores, truth)[0, 1])
        errors.append((np.abs(scores - truth).mean(), np.abs(constants[term] - truth).mean()))
        answered.append(said.answered.mean())
    error, constant = np.mean(errors, axis=0)
    each = ", ".join(f"{term} {r:.2f}" for term, r in zip(learned_terms(pack), correlations, strict=True))
    print(
        f"{title}: r {np.mean(correlations):.2f} ({each}); error {error:.2f} grades "
        f"(constant {constant:.2f}); {np.mean(answered):.0%} answered",
        flush=True,
    )


def main(folder, scratch):
    rows = read_table(folder / "labels.csv")
    held = [row for row in rows if row.fold == "0" and int(row.values("n_readers")[0]) >= 3]
    pool = [row for row in rows if row.fold != "0"]
    random.Random(0).shuffle(pool)
    readings = read_table(folder / "readers.csv", images=False)
    random.Random(0).shuffle(readings)
    ratings = {row.case_id: row for row in readings}
    constants = {term: np.mean([float(row.values(term)[0]) for row in pool]) for term in TERMS}
    recipe = Recipe(TERMS, vocabulary=read_vocabulary(folder / "terms.csv"))
    first = examples_of_rows(pool[:FIRST], TERMS, default_families())
    pack = write_pack(scratch / "first", train(first, recipe, "first"))
    unseen = examples_of_rows(held, TERMS, default_families())
    print(f"Scored on {len(held)} nodules of {len({row.patient_id for row in held})} patients.")
    score(f"{FIRST} cases", pack, held, unseen, constants)
    reports = []
    for count in STEPS:
        reports += [
            review(row, ratings[row.case_id], pack) for row in pool[FIRST + len(reports) : FIRST + count]
        ]
        trained, lessons = teach(reports, pack, f"taught-{count}")
        pack = write_pack(scratch / str(count), trained) if trained else pack
        taught = sum(lesson.taught for lesson in lessons)
        score(f"+ {count} decisions a term, {taught} terms taught", pack, held, unseen, constants)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1], "lung-nodules"), Path(temporary))
