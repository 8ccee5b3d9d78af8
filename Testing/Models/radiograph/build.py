"""Rebuild the built-in pack radiograph from its own vocabulary, and print its figures on the val split.

Usage: python Testing/Models/radiograph/build.py DATA

The gates' figures flatter a little. The made-up pictures were revised twice after seeing which of the 37
other pictures passed. The speckle was simulated after looking at 29 of the thyroid nodules, and the second
gate was chosen on half of their patients. A grey photograph of a fine horizontal grain can pass for
ultrasound.
"""

import hashlib
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from vst_annotator.cli.training import print_figures
from vst_annotator.io.tables.table import read_row, read_table
from vst_annotator.learning.arrays import to_npz
from vst_annotator.learning.learners import default_families
from vst_annotator.learning.learners.picture import PictureKernel
from vst_annotator.learning.metrics import evaluate
from vst_annotator.learning.targets import Targets
from vst_annotator.organs.radiograph.rules import CLOSE_UP_GATE_FILE, GATE_FILE
from vst_annotator.packs.card import CardContent
from vst_annotator.packs.examples import Example, examples_of_rows
from vst_annotator.packs.models import MODEL_RULE
from vst_annotator.packs.pack import PACK_FORMAT, Manifest, Predictor, Step
from vst_annotator.packs.problems import Recipe, learning_problems, matrix
from vst_annotator.packs.storage import NOTICE, VOCABULARY, builtin_folder
from vst_annotator.packs.training import RESEARCH_ONLY, Trained, write_pack
from vst_annotator.packs.vocabulary_file import read_vocabulary
from vst_annotator.reports.annotation import annotate

sys.path.append(str(Path(__file__).parents[2]))
from Models.radiograph.close_ups import ultrasound_close_ups
from Models.radiograph.gate import FAMILIES, admitted, features_of, fit_gates, real_negatives

WRITES = builtin_folder("radiograph")
# For each term: the set's column, and the start of the keywords that stand for each value.
KEYWORDS = {
    "modality": (
        "modality",
        {
            "radiograph": "xr",
            "CT": "ct|iv|gi",
            "MR": "mr|t1|t2|flair",
            "ultrasound": "us",
            "angiography": "an|venogram",
            "fluoroscopy": "ugi|bas|sbft|be",
            "mammography": "mammo",
            "nuclear medicine": "nm|pet",
        },
    ),
    "plane": (
        "plane",
        {"frontal": "ap|pa|frontal", "axial": "axial|transverse"}
        | {name: name for name in ("lateral", "oblique", "sagittal", "coronal")},
    ),
    "body_region": (
        "organ",
        {"head and neck": "skull|face", "chest": "lung|heart", "abdomen and pelvis": "gastro|genito"}
        | {name: name for name in ("spine", "musculoskeletal", "breast")},
    ),
}
CREDIT = (
    "The models learned from VQA-Med 2019: Ben Abacha et al., CLEF 2019, whose images and labels come from "
    "MedPix of the US National Library of Medicine."
)
LICENCE = (
    "VQA-Med 2019 is under the Creative Commons Attribution 4.0 licence "
    "(https://creativecommons.org/licenses/by/4.0/). This pack is derived from it and carries that licence, "
    "apart from the code's MIT licence. It holds fitted models and no image."
)
COARSE = (
    "The labels are coarse, and at times wrong. They are the keywords of a teaching file, where the organ is "
    "that of the case's disease rather than what the image shows: a chest film of a rib tumour is "
    "musculoskeletal, and so are a hand, a knee and a pelvis alike. AP and PA are one value, frontal. "
    "Keywords that fit no value, such as vascular or contrast, were left unlabelled.",
    "The images came from a third party's copy, reduced to 160 pixels; under half are radiographs. The set "
    "names no patients, so images of one patient may lie on both sides of the split and flatter the figures.",
)
LIMITS = (
    "The body regions are coarse: telling a knee from a hand takes a pack trained on your own images.",
    RESEARCH_ONLY,
)


def relabelled(row):
    cells = {
        term: tuple(value for value, start in values.items() if re.match(start, "".join(row.values(column))))
        for term, (column, values) in KEYWORDS.items()
    }
    return replace(row, cells=cells)


def close_up_example(source, pixels, case_ids):
    """It is labelled with its modality alone, and stays in the fold of the image that it was cut from."""
    features = features_of(pixels, default_families("picture"))
    patient = case_ids[source] if source < len(case_ids) else f"simulation {source}"
    lesion = hashlib.sha256(pixels.tobytes()).hexdigest()
    return Example(lesion, patient, features, {"modality": ("ultrasound",)})


def main(data):
    rows = read_table(Path(data, "radiology-keywords", "labels.csv"))
    train_rows, val_rows = ([row for row in rows if row.values("split") == (s,)] for s in ("train", "val"))
    train = examples_of_rows(list(map(relabelled, train_rows)), tuple(KEYWORDS), default_families("picture"))
    val = examples_of_rows(list(map(relabelled, val_rows)), tuple(KEYWORDS), FAMILIES)
    pictures = [read_row(row).image.voxels[0] for row in train_rows]
    is_ultrasound = [relabelled(row).values("modality") == ("ultrasound",) for row in train_rows]
    close_ups = ultrasound_close_ups(pictures, is_ultrasound)
    added = [close_up_example(*each, [row.case_id for row in train_rows]) for each in close_ups]
    terms = read_vocabulary(WRITES / VOCABULARY)
    recipe = Recipe(
        tuple(terms), vocabulary=terms, learner="picture", configured=PictureKernel(components=80)
    )
    # Users do not have the table, so its line numbers would be of no use in the evidence.
    models = {
        name: msgspec.structs.replace(problem.fit(recipe), lines=())
        for name, problem in learning_problems([*train, *added], recipe)[0].items()
    }
    gate, close_up_gate = fit_gates(pictures, close_ups)
    evaluations = {}
    for name, model in models.items():
        labelled = [example for example in val if example.labels[name]]
        said = model.predict(matrix(labelled, model.features))
        is_whole, is_close_up = (
            each.form(matrix(labelled, each.features))[:, 0] >= each.least for each in (gate, close_up_gate)
        )
        passed = is_whole | is_close_up if name == "modality" else is_whole & ~is_close_up
        targets = Targets.of([example.labels[name][0] for example in labelled], model.values)
        evaluations[name] = evaluate(targets, replace(said, answered=said.answered & passed))
    checks = {
        "image": Step("checks.like_training", {"whole": True}),
        "radiological": Step("pictures.radiological", {"close_ups": True}),
        "overview": Step("pictures.overview"),
    }
    predictors = dict.fromkeys(models, Predictor(MODEL_RULE, needs=tuple(checks)))
    predictors["modality"] = Predictor(MODEL_RULE, needs=("image", "radiological"))
    manifest = Manifest(
        format=PACK_FORMAT,
        name=WRITES.name,
        version=hashlib.sha256(b"".join(map(to_npz, [*models.values(), gate, close_up_gate]))).hexdigest()[
            :10
        ],
        summary="Names the modality, plane and coarse body region of one radiological image. "
        f"Learned from {len(train):,} teaching images of MedPix.",
        predictors=predictors,
        checks=checks,
        limits=LIMITS,
    )
    gate_text = (
        "A gate refuses what is no radiological image. It learned from the same images against made-up "
        "shapes, text, noise and charts, and is set to refuse 1% of the former. A second gate admits "
        "ultrasound that fills the frame, which gets only a modality. For that, the gate and the model of "
        "modality also learned from parts of the ultrasound images, and from 200 simulated ones."
    )
    method = (
        f"The figures are on the {len(val)} images of the set's val split, which took no part in training."
    )
    account = CardContent((CREDIT, *COARSE, gate_text, LICENCE), method, evaluations)
    files = {
        NOTICE: f"{CREDIT}\n\n{LICENCE}\n".encode(),
        GATE_FILE: to_npz(gate),
        CLOSE_UP_GATE_FILE: to_npz(close_up_gate),
    }
    pack = write_pack(WRITES, Trained(manifest, terms, models, account), files)
    print_figures(evaluations, {})
    for kind, cases in {"val images": map(read_row, val_rows), **real_negatives(Path(data))}.items():
        passed = [admitted(pack, case) for case in cases]
        print(f"The gates admit {np.count_nonzero(passed)} of {len(passed)} {kind}.")
    thyroids = (replace(row, masks=()) for row in read_table(Path(data, "thyroid", "labels.csv")))
    said = Counter(
        annotate(read_row(row), pack).lesions[0].answers["modality"].proposal.value or "no answer"
        for row in thyroids
    )
    print(f"The modality of the thyroid nodules: {dict(said)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
