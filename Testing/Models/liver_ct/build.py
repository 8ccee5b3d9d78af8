"""Rebuild the four models and the card of the built-in pack liver-ct.

Usage: python Testing/Models/liver_ct/build.py DATA

A vision model described 322 pictures three times, in another order and mirroring each time. It saw the LiTS
outlines, and never the pack's answers. This folder holds its labels, the guide that it followed and the
script that draws its sheets. The 239 pictures of liver lesions train the models, and a patient with many
counts by the square root of their number.

Each model is a logistic regression in which a feature may speak in one direction only. Two looks were too
rare to learn, so their weights were set on drawn lesions: a dark but blurred lesion is poorly defined, and a
sharp but finely ragged one is irregular.
"""

import sys
from pathlib import Path

from vst_annotator.files import write_bytes
from vst_annotator.learning.arrays import to_npz
from vst_annotator.packs.card import CardContent, render_card
from vst_annotator.packs.models import model_file
from vst_annotator.packs.storage import builtin_folder, load_pack

sys.path.append(str(Path(__file__).parents[2]))
from Models.liver_ct import training
from Models.liver_ct.items import TERMS, located, read_items

WRITES = builtin_folder("liver-ct")


def main(data):
    pack = load_pack(WRITES)
    lesions = list(located(data, [item for item in read_items() if item.in_liver]))
    examples = list(training.examples_of(pack, lesions))
    models = training.fit_models(pack, examples)
    for term, model in models.items():
        write_bytes(WRITES / model_file(term), to_npz(model))

    scored = [each for each in lesions if training.is_scored(*each)]
    proposals = training.held_out_proposals(pack, examples, scored)
    patients = {item.patient for item, _, _ in lesions}
    account = CardContent(
        data=(
            f"The models learned from {len(lesions)} pictures of real liver lesions of {len(patients)} "
            "patients. These are model-labelled: a vision model described each three times, blind to the "
            "pack's answers. No radiologist's reading trained or tested them.",
            *(WRITES / "NOTICE").read_text("utf-8").split("\n\n")[1:-1],
        ),
        method=(
            f"Each of {len(scored)} real liver lesions from {training.LEAST_SCORED_MM} mm was described by "
            "models fitted without its patient, and compared with what most of the three passes said. "
            "Features and settings were chosen on two thirds of these patients. For the AUC and the Brier "
            "score, the values that were not proposed share the remaining probability equally."
        ),
        evaluations={term: training.evaluation(pack.terms[term], proposals) for term in TERMS},
    )
    write_bytes(WRITES / "card.html", render_card(pack.manifest, pack.terms, models, account))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
