"""Rebuild the models and card of `liver-ct`: python -m vst_annotator.organs.liver.simulation.rebuild DATA"""

from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed

from vst_annotator.files import write_bytes
from vst_annotator.io.cases import read_case
from vst_annotator.learning.arrays import to_npz
from vst_annotator.learning.metrics import Evaluation, evaluate
from vst_annotator.learning.model import Model
from vst_annotator.learning.targets import Targets
from vst_annotator.organs.liver.simulation.liver_models import CANDIDATES, Example, examples, fit_term, table
from vst_annotator.organs.liver.simulation.phantom import demo_case
from vst_annotator.organs.liver.simulation.scans import Host
from vst_annotator.packs.card import Account, render_card
from vst_annotator.packs.models import model_file
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.storage import load_pack

TRAINING_LIVERS = ("lits_056", "lits_117", "crlm_1100")
UNSEEN_LIVER = "lits_000"
TRAINING_SEEDS = range(5000)
UNSEEN_SEEDS = range(3_000_000, 3_002_000)


def read_host(data: Path, name: str) -> Host:
    image, mask = (data / "liver-ct" / f"{name}_{kind}.nrrd" for kind in ("ct", "seg"))
    return Host.of(read_case(image, [mask], roles=["liver=1", "lesion=2"], case_id=name))


def score(pack: Pack, term: str, models: dict[str, Model], unseen: list[Example]) -> Evaluation:
    model, settings = models[term], pack.manifest.predictors[term].settings
    labelled = [example for example in unseen if term in example[1]]
    said = model.predict(
        table(labelled, model.features), pack.manifest.predictors[term].all_thresholds["novelty_limit"]
    )
    if other := models.get(str(settings.get("defers_to"))):
        # As the pack answers: the other term chooses among the values that the two share.
        shared = [model.values.index(value) for value in other.values]
        chosen = other.predict(table(labelled, other.features)).chosen
        said.chosen[:, shared] = chosen & said.chosen[:, shared].any(axis=1, keepdims=True)
    return evaluate(Targets.of([terms[term] for _, terms in labelled], model.values), said)


@click.command
@click.argument("data", type=click.Path(path_type=Path), help="The folder that holds liver-ct/.")
@click.option("--jobs", default=-1, help="Processes; the result does not depend on it.")
def rebuild(data: Path, jobs: int) -> None:
    def simulated(hosts: list[Host], seeds: range) -> list[Example]:
        parts = (delayed(examples)(hosts, part.tolist()) for part in np.array_split(np.array(seeds), 16))
        return [example for part in Parallel(jobs)(parts) for example in part]

    pack = load_pack("liver-ct")
    hosts = [Host.of(demo_case()), *(read_host(data, name) for name in TRAINING_LIVERS)]
    training = simulated(hosts, TRAINING_SEEDS)
    models = {term: fit_term(pack.terms[term], training) for term in CANDIDATES}
    unseen = simulated([read_host(data, UNSEEN_LIVER)], UNSEEN_SEEDS)
    evaluations = {term: score(pack, term, models, unseen) for term in models}
    account = Account(
        data=(
            f"The models learned from {len(training):,} simulated lesions, whose terms are known by "
            "construction, in the healthy tissue of a drawn phantom and of the public livers "
            f"{', '.join(TRAINING_LIVERS)}. No radiologist's reading trained or tested them.",
            *(pack.folder / "NOTICE").read_text("utf-8").split("\n\n")[1:3],
        ),
        method=(
            f"The figures are those of {len(unseen):,} simulated lesions with new seeds in {UNSEEN_LIVER}, a "
            "liver that training never used. They say how well the models read the simulation, not patients."
        ),
        evaluations=evaluations,
    )
    for term, model in models.items():
        write_bytes(pack.folder / model_file(term), to_npz(model))
        figure = evaluations[term].figures["balanced_accuracy"]
        print(
            f"{term}: {figure.value:.3f} ({figure.low:.3f}–{figure.high:.3f}), constant {figure.constant:.3f}"
        )
    write_bytes(pack.folder / "card.html", render_card(pack.manifest, pack.terms, models, account))


if __name__ == "__main__":
    rebuild()
