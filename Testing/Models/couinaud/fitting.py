"""Fitting one network with PyTorch."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy, dropout

from Models.couinaud.examples import sample
from vst_annotator.organs.liver.couinaud.network import WIDTH, layer_sizes, scores_by_round

RATE, DECAY, MOMENTUM = 6e-3, 0.2, 0.9
DISTANCE_WEIGHT = 3.0


def fit(examples, seed, *, classes, rounds, steps, livers, points):
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    weights = {}
    for name, size in layer_sizes(rounds, classes + examples[0].distances.shape[1]).items():
        weights[name] = ((torch.rand(size) * 2 - 1) / size[0] ** 0.5).requires_grad_()
        weights[f"{name}_bias"] = torch.zeros(size[1], requires_grad=True)
    momenta = {
        name: torch.zeros_like(w) for name, w in weights.items() if w.ndim == 2 and w.shape[1] == WIDTH
    }
    others = [w for name, w in weights.items() if name not in momenta]
    adam = torch.optim.AdamW(others, RATE, (0.9, 0.98), weight_decay=DECAY, fused=True)
    for step in range(steps):
        adam.param_groups[0]["lr"] = rate = RATE * min(1, (step + 1) / 50, 1.5 * (1 - step / steps))
        batch = [sample(examples[n], points, rng) for n in rng.integers(len(examples), size=livers)]
        for weight in weights.values():
            weight.grad = None
        loss(
            weights, classes, *(torch.from_numpy(np.stack(part)) for part in zip(*batch, strict=True))
        ).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0, foreach=True)
        adam.step()
        muon_step(weights, momenta, rate)
    return {name: weight.detach().numpy() for name, weight in weights.items()}


def loss(weights, classes, surroundings, places, labels, importance, distances):
    outputs = scores_by_round(weights, surroundings, places, dropout(torch.ones(len(places), 1, WIDTH), 0.2))
    total = 0
    for output in outputs:
        errors = cross_entropy(output[..., :classes].transpose(1, 2), labels, reduction="none")
        errors = errors + DISTANCE_WEIGHT / classes * (output[..., classes:] - distances).abs().sum(2)
        total = total + (errors * importance).mean() * (1 if output is outputs[-1] else 0.3)
    return total


@torch.no_grad()
def muon_step(weights, momenta, rate):
    """Momentum, made orthogonal. PyTorch's own Muon works in bfloat16, which many processors lack."""
    updates = [
        momentum.mul_(MOMENTUM).add_(weights[n].grad) * MOMENTUM + weights[n].grad
        for n, momentum in momenta.items()
    ]
    stack = torch.nn.utils.rnn.pad_sequence(updates, batch_first=True)
    stack /= stack.norm(dim=(1, 2), keepdim=True) + 1e-7
    for _ in range(5):
        gram = stack.mT @ stack
        stack = 3.4445 * stack + stack @ (2.0315 * gram @ gram - 4.775 * gram)
    for name, update in zip(momenta, stack, strict=True):
        weights[name].mul_(1 - rate * DECAY).sub_(update[: len(weights[name])], alpha=2 * rate)
