"""What a pack says of reviewed lesions, without their images."""

from collections.abc import Sequence

import numpy as np

from vst_annotator.learning.model import Predictions
from vst_annotator.learning.targets import Targets
from vst_annotator.packs.examples import Example
from vst_annotator.packs.models import learned_terms, model_of
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.problems import matrix
from vst_annotator.packs.proposal import Source
from vst_annotator.packs.vocabulary import Term
from vst_annotator.reports.report import Report
from vst_annotator.review.examples import lesion_key


def old_predictions(
    pack: Pack, term: Term, lesions: Sequence[Example], targets: Targets, reports: Sequence[Report]
) -> Predictions:
    """In the columns of `targets`. Models are run on the stored features; measurements are read back."""
    if term.name in learned_terms(pack):
        model = model_of(pack, term.name)
        limit = pack.manifest.predictors[term.name].all_thresholds.get("novelty_limit", 1.0)
        said = model.predict(matrix(lesions, model.features), limit)
        # An answer that no reader ever gave falls in no column, and so counts as wrong.
        columns = np.equal.outer(model.values, targets.values)
        scores = said.scores if targets.grades is not None else None
        return Predictions(said.probabilities @ columns, said.chosen @ columns, said.answered, scores)
    measured = {
        lesion_key(report, finding): answer.proposal.values
        for report in reports
        for finding in report.lesions
        if (answer := finding.answers.get(term.name)) and answer.proposal.source is Source.MEASURED
    }
    values = [measured.get(lesion.lesion, ()) for lesion in lesions]
    chosen = np.array([np.isin(targets.values, each) for each in values])
    return Predictions(chosen.astype(float), chosen, np.array([bool(each) for each in values]))
