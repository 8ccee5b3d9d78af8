"""Training the search's U-Net."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from Models.lesion_search.crops import Liver, Stamp, random_crop
from Models.liver_finder.scans import LabelledScan, by_patient
from Models.networks.training import Batch, train
from Models.networks.unet import UNet
from vst_annotator.learning.network import Weights
from vst_annotator.learning.unet import to_cells
from vst_annotator.organs.liver.similar.network import network_cells

STEPS, RATE, BATCH = 3000, 0.005, 3
WIDTHS = (16, 24, 32, 48)
STAMPS = 1500


def fit(scans: list[LabelledScan]) -> Weights:
    torch.manual_seed(0)
    network = UNet(16, WIDTHS)
    torch.nn.init.constant_(network.head.bias, -3)  # Few voxels are lesion.
    train(network, _batches(scans, np.random.default_rng(0)), _loss, STEPS, RATE)
    return network.weights()


def _batches(scans: list[LabelledScan], rng: np.random.Generator) -> Iterator[Batch]:
    patients = by_patient(scans, Liver.of)
    stamps = [Stamp.painted(rng) for _ in range(STAMPS)]
    while True:
        inputs, truth = [], []
        for index in rng.integers(len(patients), size=BATCH):
            own = patients[index]
            *seen, lesion, importance = random_crop(own[rng.integers(len(own))], stamps, rng)
            inputs.append(network_cells(*seen))
            truth.append(np.concatenate([to_cells(lesion), to_cells(importance)], axis=-1))
        yield inputs, truth


def _loss(scores: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    lesion, importance = truth.chunk(2, dim=1)
    weights = torch.where(importance > 0.25, importance, 1)
    probabilities = scores.sigmoid()
    shared, total = (weights * probabilities * lesion).sum(), (weights * (probabilities + lesion)).sum()
    dice = (2 * shared + 100) / (total + 100)
    return 8 * functional.binary_cross_entropy_with_logits(scores, lesion, weights) + 1 - dice
