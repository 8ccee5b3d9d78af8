"""Training the liver's U-Net, in bfloat16 on a CPU."""

from collections import defaultdict

import numpy as np
import torch
from torch.nn import functional

from Models.liver_finder.crops import Scan, random_crop
from Models.liver_finder.scans import LabelledScan
from Models.networks.unet import UNet
from vst_annotator.learning.unet import to_cells
from vst_annotator.organs.liver.finding.network import network_inputs

BATCH = 2
_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.7  # Of the steps, over which the rate falls to nothing.
_FROZEN_SHARE = 0.15  # Of the steps, in which normalisation uses its running means, as it will in use.


def fit(network: UNet, scans: list[LabelledScan], steps: int, rate: float) -> None:
    """Patients are drawn equally often, however many scans they have."""
    by_patient = defaultdict(list)
    for scan in scans:
        by_patient[scan.patient].append(Scan.of(*scan.read()))
    patients = list(by_patient.values())
    rng = np.random.default_rng(len(patients))
    torch.manual_seed(len(patients))

    kernels = [each for each in network.parameters() if each.ndim == 2]
    others = [each for each in network.parameters() if each.ndim != 2]
    optimisers = (
        torch.optim.Muon(kernels, rate, weight_decay=0.03, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate, weight_decay=0, fused=True),
    )
    for step in range(steps):
        remaining = 1 - step / steps
        network.train(remaining > _FROZEN_SHARE)
        drawn = [patients[index] for index in rng.integers(len(patients), size=BATCH)]
        hu, liver = zip(*(random_crop(own[rng.integers(len(own))], rng) for own in drawn), strict=True)
        with torch.autocast("cpu", torch.bfloat16):
            scores = network(_batch([network_inputs(each) for each in hu]))
        network.zero_grad()
        _loss(scores.float(), _batch(liver)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimiser in optimisers:
            share = min(1, (step + 1) / _WARM_UP_STEPS, remaining / _DECAY_SHARE + 0.01)
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()


def _batch(crops: list[torch.Tensor]) -> torch.Tensor:
    """With channels last in memory, which is the faster layout on a CPU."""
    cells = np.stack([to_cells(crop.numpy()) for crop in crops])
    return torch.from_numpy(cells).permute(0, 4, 1, 2, 3)


def _loss(scores: torch.Tensor, liver: torch.Tensor) -> torch.Tensor:
    probabilities = scores.sigmoid()
    dice = (2 * (probabilities * liver).sum() + 100) / (probabilities.sum() + liver.sum() + 100)
    return 2 * functional.binary_cross_entropy_with_logits(scores, liver) + 1 - dice
