"""Training the outliner's two networks: one for volumes, and one for single slices."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from torch.nn import functional

from Models.lesion_outliner.examples import Example, examples
from Models.lesion_outliner.sources import Source
from Models.networks.training import Batch, train
from Models.networks.unet import UNet

_WIDTHS = (32, 48, 64, 96)


def new_network(flat: bool) -> UNet:
    torch.manual_seed(0)
    return UNet(16, _WIDTHS, dimensions=2) if flat else UNet(24, _WIDTHS)


def fit(network: UNet, sources: list[Source], real_share: float, steps: int, rate: float) -> None:
    flat = isinstance(network.head, torch.nn.Conv2d)
    stream = examples(sources, flat, real_share, np.random.default_rng([steps, len(sources)]))
    train(network, _batches(stream, 32 if flat else 8), _loss, steps, rate)


def _batches(stream: Iterator[Example], size: int) -> Iterator[Batch]:
    while True:
        inputs, truth = zip(*islice(stream, size), strict=True)
        yield list(inputs), list(truth)


def _loss(scores: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """Dice is taken for each example, so that a small lesion counts as much as a large one."""
    scores, truth = (each.movedim(1, -1).flatten(1) for each in (scores, truth))
    probabilities = scores.sigmoid()
    overlap, sizes = (probabilities * truth).sum(1), (probabilities**2 + truth**2).sum(1)
    dice = (2 * overlap + 5) / (sizes + 5)
    return 3 * functional.binary_cross_entropy_with_logits(scores, truth) + 1 - dice.mean()
