"""Training the liver's U-Net."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from Models.liver_finder.crops import Scan, random_crop
from Models.liver_finder.scans import LabelledScan, by_patient
from Models.networks.training import Batch, train
from Models.networks.unet import UNet
from vst_annotator.learning.unet import to_cells
from vst_annotator.organs.liver.finding.network import network_inputs

BATCH = 2


def fit(scans: list[LabelledScan]) -> UNet:
    torch.manual_seed(0)
    network = UNet()
    fit_further(network, scans, steps=5650, rate=0.005)
    return network


def fit_further(network: UNet, scans: list[LabelledScan], steps: int, rate: float) -> None:
    patients = by_patient(scans, lambda case: Scan.of(case.image, case.organ))
    torch.manual_seed(len(patients))
    train(network, _batches(patients, np.random.default_rng(len(patients))), _loss, steps, rate)


def _batches(patients: list[list[Scan]], rng: np.random.Generator) -> Iterator[Batch]:
    while True:
        drawn = [patients[index] for index in rng.integers(len(patients), size=BATCH)]
        crops = [random_crop(own[rng.integers(len(own))], rng) for own in drawn]
        inputs = [to_cells(network_inputs(hu).numpy()) for hu, _ in crops]
        yield inputs, [to_cells(liver.numpy()) for _, liver in crops]


def _loss(scores: torch.Tensor, liver: torch.Tensor) -> torch.Tensor:
    probabilities = scores.sigmoid()
    dice = (2 * (probabilities * liver).sum() + 100) / (probabilities.sum() + liver.sum() + 100)
    return 2 * functional.binary_cross_entropy_with_logits(scores, liver) + 1 - dice
