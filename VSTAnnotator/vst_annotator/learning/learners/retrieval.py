"""The two votes of Nedjar et al. (2015): the five most similar cases decide."""

from dataclasses import dataclass

import numpy as np

from vst_annotator.learning.estimators import NearestNeighbours, Pipeline, Scaling
from vst_annotator.learning.learners import Fitted
from vst_annotator.learning.neighbours import Metric
from vst_annotator.learning.targets import Targets


@dataclass(frozen=True)
class Retrieval:
    """Distance is the sum of differences, each over the feature's largest size."""

    count: int = 5
    metric: Metric = "manhattan"

    def __call__(self, inputs: np.ndarray, targets: Targets, seed: int) -> Fitted:
        columns, largest = np.arange(inputs.shape[1]), np.abs(inputs).max(axis=0)
        scaling = Scaling(columns, np.zeros(columns.size), np.where(largest > 0, largest, 1.0))
        cases, labels = scaling(inputs).astype(np.float32), targets.consensus_shares.astype(np.float32)
        vote = NearestNeighbours(cases, labels, np.ones(min(self.count, len(cases))), self.metric)
        return Fitted(Pipeline((scaling, vote)), columns)


SIMILAR_CASES = Retrieval()
SIGNATURE = Retrieval(metric="euclidean")  # On bits it ranks as Hamming's does, and is a matrix product.
