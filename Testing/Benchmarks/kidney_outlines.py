"""Score refining and classifying on the simulated quick outlines of a kidney data set, by its folds.

python Testing/Benchmarks/kidney_outlines.py DATA glomeruli|tubules

Folds are by slide. The outliner was designed while looking at one fold of the glomeruli, and the classifier
at all five. The published field hardly helps because no classifier tells over 57% of its blocks rightly
across these stains, where chance is 50%.
"""

import csv
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import ndimage
from sklearn.metrics import balanced_accuracy_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from vst_annotator.case.case import Case, Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import jaccard
from vst_annotator.features.extraction import extract_features
from vst_annotator.io.cases import read_image, read_labels
from vst_annotator.io.tables.table import CLASS_TERM
from vst_annotator.outlines.blocks import balanced_sample
from vst_annotator.outlines.border_network import default_steps
from vst_annotator.outlines.refining import refine_outline
from vst_annotator.packs.outline_training import CLASS_FAMILIES, CLASS_LEARNER, TrainingSet
from vst_annotator.packs.problems import Recipe, learning_problems

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.rough_outlines import kidney_trials

NAMES = {1: "normal", 2: "sclerosed"}
CLASSIFIERS = {
    "linear SVM": LinearSVC(),
    "naive Bayes": GaussianNB(),
    "nearest neighbours": KNeighborsClassifier(),
    "tree": DecisionTreeClassifier(min_samples_leaf=20, random_state=0),
}


def main(folder):
    trials = kidney_trials(folder)
    training_sets = training_sets_by_fold(folder, {trial.group: trial.fold for trial in trials})
    figures, classes = defaultdict(list), []
    for fold in sorted({trial.fold for trial in trials}):
        training = TrainingSet(colour=True)
        for other in (one for key, one in training_sets.items() if key != fold):
            training.outlines += other.outlines
            training.examples += other.examples
        total, recipe = default_steps(len(training.outlines)), Recipe((CLASS_TERM,), learner=CLASS_LEARNER)
        outliner, problems = (
            training.outliner(range(total), total),
            learning_problems(training.examples, recipe)[0],
        )
        model = problems[CLASS_TERM].fit(recipe) if problems else None
        for number, trial in enumerate(trial for trial in trials if trial.fold == fold):
            refined = score(trial, outliner, figures, other_styles=number % 4 == 0)
            classes += [(trial.kind, class_of(model, trial.case, refined))] if model else []
        learned, held_out = (
            balanced_sample([blocks for _, blocks in c.outlines]) for c in (training, training_sets[fold])
        )
        for name, classifier in CLASSIFIERS.items():
            fitted = make_pipeline(StandardScaler(), classifier).fit(learned[:, :-1], learned[:, -1])
            figures[f"blocks, {name}"].append(fitted.score(held_out[::5, :-1], held_out[::5, -1]))
        print(f"After fold {fold}: {np.mean(figures['ours']):.3f}", flush=True)
    for name, values in figures.items():
        print(
            f"{name}: {np.mean(values):.3f} ± {2 * np.std(values) / len(values) ** 0.5:.3f} of {len(values)}"
        )
    if classes:
        truth, said = np.transpose(classes)
        print(f"balanced accuracy: {balanced_accuracy_score(truth, said):.3f}")
        print(f"answered: {np.mean(said != ''):.3f}")
        print({kind: round(float(np.mean(said[truth == kind] == kind)), 3) for kind in NAMES.values()})


def training_sets_by_fold(folder, folds):
    """Tubule patches without a rough outline have no fold, and are not used."""
    training_sets = defaultdict(lambda: TrainingSet(NAMES))
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            slide = row.get("slide_id") or row["source_image"]
            if slide in folds and "glomerulus" not in row.get("structure", ""):
                image = read_image(folder / row["image"])
                labels = list(read_labels(folder / row["mask"], image).items())
                training_sets[folds[slide]].add(Case(row["image"], image, ()), labels, slide)
    return training_sets


def score(trial, outliner, figures, other_styles):
    started = time.process_time()
    refined = refine_outline(trial.case, trial.rough, outliner)
    figures["seconds"].append(time.process_time() - started)
    results = {"start": trial.rough, "ours": refined}
    results |= {
        way: refine_outline(trial.case, trial.rough, outliner, method=way) for way in ("plain", "paper")
    }
    for style, rough in styles(trial) if other_styles else ():
        results |= {f"{style}, start": rough, f"{style}, ours": refine_outline(trial.case, rough, outliner)}
    if other_styles:
        results["exact, no pack"] = refine_outline(trial.case, trial.truth)
    for name, region in results.items():
        figures[name].append(jaccard(region, trial.truth))
    return refined


def styles(trial):
    truth, grid = trial.truth, trial.case.image.grid
    radius = np.sqrt(truth.count / np.pi)
    box = truth.padded_box(grid, radius)
    mask, start = truth.within(box), [axis.start for axis in box]
    yield "exact", truth
    frame = truth.padded_box(grid, 0.15 * radius)
    yield "box", Region.of(np.ones_like(truth.within(frame)), [axis.start for axis in frame])
    yield "inner blot", Region.of((depth := ndimage.distance_transform_edt(mask)) > 0.3 * depth.max(), start)
    loose = ndimage.distance_transform_edt(~mask) < 0.3 * radius
    yield (
        "loose and shifted",
        Region.of(ndimage.shift(loose, (0, 0.2 * radius, -0.2 * radius), order=0), start),
    )


def class_of(model, case, region):
    """Empty where the model abstains, which counts as an error."""
    values = extract_features(case, Lesion.of(region), CLASS_FAMILIES).values
    said = model.predict(np.array([[values.get(name, np.nan) for name in model.features]]))
    return model.values[said.probabilities[0].argmax()] if said.answered[0] else ""


if __name__ == "__main__":
    main(Path(sys.argv[1]) / f"kidney-{sys.argv[2]}")
