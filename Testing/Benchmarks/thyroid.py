"""The default learner against pyradiomics with a random forest, on the thyroid nodules and the same folds.

Usage: python Testing/Benchmarks/thyroid.py DATA [--learner deep] [--seeds N] [--environments FOLDER]

It needs `uv`, with which it installs pyradiomics in an environment of its own.

The family `contents` was written once, with thyroid pictures in view, and raised the mean kappa from 0.20
to 0.28 on one split. The rule for rare values added about 0.03. The learner `deep` is the second design
that was scored here; one kernel over all features gave 0.259.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from peers import JOBS, PEERS_FOLDER, peer_command
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import vst_annotator as vst

TERMS = ("composition", "echogenicity", "margins", "calcifications")


def peer_features(table, folder):
    """By the line of the table."""
    python, _ = peer_command("pyradiomics", folder)
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "features.json")
        subprocess.run([python, JOBS / "pyradiomics_table.py", table, output], check=True)
        return {int(line): list(row.values()) for line, row in json.loads(output.read_text()).items()}


def forest_kappa(features, scoring, seed, **settings):
    inputs = [features[lesion.line] for lesion in scoring.lesions]
    labels, folds = scoring.targets.consensus.argmax(axis=1), PredefinedSplit(list(map(int, scoring.folds)))
    forest = RandomForestClassifier(random_state=seed, **settings)
    return cohen_kappa_score(labels, cross_val_predict(forest, inputs, labels, cv=folds))


def main(settings):
    table = settings.data / "thyroid" / "labels.csv"
    features, kappas = peer_features(table, settings.environments), {}
    for seed in range(settings.seeds):
        figures = vst.evaluate(table, terms=TERMS, split=False, learner=settings.learner, seed=seed, jobs=1)
        scorings = figures.scorings.values()
        balanced = {"class_weight": "balanced", "min_samples_leaf": 3}
        for name, found in {
            "VSTAnnotator": [figures.evaluations[term].figures["kappa"].value for term in TERMS],
            "pyradiomics, forest": [forest_kappa(features, each, seed) for each in scorings],
            "pyradiomics, balanced forest": [
                forest_kappa(features, each, seed, **balanced) for each in scorings
            ],
        }.items():
            kappas.setdefault(name, []).append(found)
    print(f"| Kappa | {' | '.join(TERMS)} | Mean | Lowest and highest mean of a split |")
    for name, found in kappas.items():
        cells, means = " | ".join(f"{kappa:.2f}" for kappa in np.mean(found, axis=0)), np.mean(found, axis=1)
        print(f"| {name} | {cells} | {means.mean():.3f} | {means.min():.3f}, {means.max():.3f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--learner")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--environments", type=Path, default=PEERS_FOLDER)
    main(parser.parse_args())
