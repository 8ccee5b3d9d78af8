"""A small convolutional network over rays and rings, with its gradient, so that training needs only NumPy."""

from collections.abc import Iterator

import numpy as np

from vst_annotator.outlines.polar import INPUTS

WIDTH = 24
# How far each block looks to either side, in rays and rings. Each also sees the mean of its ring.
REACHES = ((1, 1), (2, 2), (4, 4), (2, 7), (1, 1))

Weights = dict[str, np.ndarray]


def shapes() -> dict[str, tuple[int, ...]]:
    matrices = {"stem": (INPUTS, WIDTH), "output": (WIDTH, 1)}
    for n in range(len(REACHES)):
        matrices |= {f"near{n}": (5 * WIDTH, WIDTH), f"ring{n}": (WIDTH, WIDTH)}
    return {**matrices, "bias": (len(REACHES) + 1, WIDTH)}


def initial_weights(rng: np.random.Generator) -> Weights:
    return {
        name: (rng.standard_normal(shape) * (name != "bias") * 0.7 / shape[0] ** 0.5).astype(np.float32)
        for name, shape in shapes().items()
    }


def forward(weights: Weights, inputs: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """From (views, rays, rings, INPUTS) to each ray's probabilities over its rings, and the activations."""
    state = _times(inputs, weights["stem"]) + weights["bias"][-1]
    actives = [np.maximum(state, 0)]
    for n, reach in enumerate(REACHES):
        active, taps = actives[-1], np.split(weights[f"near{n}"], 5)
        state += (active.mean(axis=1) @ weights[f"ring{n}"] + weights["bias"][n])[:, None]
        for tap, moved in zip(taps, _neighbours(active, reach), strict=True):
            state += _times(moved, tap)
        actives.append(np.maximum(state, 0))
    scores = _times(actives[-1], weights["output"])[..., 0]
    powers = np.exp(scores - scores.max(axis=2, keepdims=True))
    return powers / powers.sum(axis=2, keepdims=True), actives


def gradient(weights: Weights, inputs: np.ndarray, targets: np.ndarray) -> Weights:
    """Of the cross-entropy with `targets`, averaged over rays."""
    probabilities, actives = forward(weights, inputs)
    error = ((probabilities - targets) / targets[..., 0].size).astype(inputs.dtype)[..., None]
    found = {"output": _outer(actives[-1], error), "bias": np.zeros_like(weights["bias"])}
    back = error * weights["output"][:, 0] * (actives[-1] > 0)
    for n, (rays, rings) in reversed(list(enumerate(REACHES))):
        active, ring_sum = actives[n], back.sum(axis=1)
        found["bias"][n], found[f"ring{n}"] = ring_sum.sum(axis=(0, 1)), _outer(active.mean(axis=1), ring_sum)
        through, taps = (ring_sum @ weights[f"ring{n}"].T / back.shape[1])[:, None], []
        for tap, moved in zip(
            np.split(weights[f"near{n}"], 5), _neighbours(back, (-rays, -rings)), strict=True
        ):
            taps.append(_outer(active, moved))
            through = through + _times(moved, tap.T)
        found[f"near{n}"] = np.vstack(taps)
        back += through * (active > 0)
    found["stem"], found["bias"][-1] = _outer(inputs, back), back.sum(axis=(0, 1, 2))
    return found


def _neighbours(values: np.ndarray, reach: tuple[int, int]) -> Iterator[np.ndarray]:
    """The values in place and moved four ways. Rays close in a circle; rings end in zeros."""
    yield values
    for sense in (1, -1):
        yield np.roll(values, sense * reach[0], axis=1)
        moved, by = np.zeros_like(values), sense * reach[1]
        moved[:, :, max(by, 0) : by if by < 0 else None] = values[:, :, max(-by, 0) : -by if by > 0 else None]
        yield moved


def _times(values: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (values.reshape(-1, len(matrix)) @ matrix).reshape(*values.shape[:-1], -1)


def _outer(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first.reshape(-1, first.shape[-1]).T @ second.reshape(-1, second.shape[-1])
