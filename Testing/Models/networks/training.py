"""Training a U-Net, in bfloat16 on a CPU."""

from collections.abc import Callable, Iterator

import numpy as np
import torch

from Models.networks.unet import UNet

Batch = tuple[list[np.ndarray], list[np.ndarray]]  # The cells of the inputs, and of the truth.
Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]

_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.7  # Of the steps, over which the rate falls to nothing.
_FROZEN_SHARE = 0.15  # Of the steps, in which normalisation uses its running means, as it will in use.


def train(network: UNet, batches: Iterator[Batch], loss: Loss, steps: int, rate: float) -> None:
    kernels = [each for each in network.parameters() if each.ndim == 2]
    others = [each for each in network.parameters() if each.ndim != 2]
    optimisers = (
        torch.optim.Muon(kernels, rate, weight_decay=0.03, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate, weight_decay=0, fused=True),
    )
    for step in range(steps):
        remaining = 1 - step / steps
        network.train(remaining > _FROZEN_SHARE)
        inputs, truth = map(_stacked, next(batches))
        with torch.autocast("cpu", torch.bfloat16):
            scores = network(inputs)
        network.zero_grad()
        loss(scores.float(), truth).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimiser in optimisers:
            share = min(1, (step + 1) / _WARM_UP_STEPS, remaining / _DECAY_SHARE + 0.01)
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()


def _stacked(cells: list[np.ndarray]) -> torch.Tensor:
    """With channels last in memory, which is the faster layout on a CPU."""
    return torch.from_numpy(np.stack(cells)).movedim(-1, 1)
