"""A small network over points in a liver. The same code trains under PyTorch and runs under NumPy.

Each round lets the points vote for landmarks, such as a fissure or the hilum, and then tells every point
where it lies from them. The landmarks are learned; nobody names them.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from vst_annotator.organs.liver.couinaud.lattice import VIEW_SIZE

WIDTH = 48
LANDMARKS = 8


def layer_sizes(rounds: int, outputs: int) -> dict[str, tuple[int, int]]:
    sizes = {"view": (VIEW_SIZE + 3, WIDTH), "start": (WIDTH, WIDTH), "output": (WIDTH, outputs)}
    for n in range(rounds):
        sizes[f"votes{n}"] = (WIDTH, LANDMARKS)
        sizes[f"whole{n}"] = (WIDTH + 3 * LANDMARKS, WIDTH)
        sizes[f"point{n}"] = (WIDTH + LANDMARKS + 3, WIDTH)
        sizes[f"update{n}"] = (WIDTH, WIDTH)
    return sizes


def forward(
    weights: Mapping[str, Any], surroundings: Any, places: Any, xp: ModuleType = np, dropout: Any = 1.0
) -> list[Any]:
    """The outputs after each round, as (livers, points, outputs). `xp` is `numpy` or `torch`."""
    relu = getattr(xp, "relu", lambda values: np.maximum(values, 0))

    def layer(name: str, *inputs: Any) -> Any:
        joined = xp.concatenate(inputs, axis=-1) if len(inputs) > 1 else inputs[0]
        result = joined @ weights[name]
        result += weights[f"{name}_bias"]
        return result

    state, outputs = layer("start", relu(layer("view", surroundings, places))), []
    squares = (places * places).sum(2)[:, :, None]
    evenly = xp.ones_like(squares).swapaxes(1, 2) / places.shape[1]
    for n in range(sum(name.startswith("votes") for name in weights) // 2):
        active = relu(state)
        votes = 3 * (weights[f"votes{n}"].T @ active.swapaxes(1, 2) + weights[f"votes{n}_bias"][:, None])
        landmarks = softmax(votes, xp) @ places
        apart = squares + (landmarks * landmarks).sum(2)[:, None] - 2 * (places @ landmarks.swapaxes(1, 2))
        whole = layer(f"whole{n}", (evenly @ active)[:, 0] * dropout, landmarks.reshape(len(places), -1))
        point = layer(f"point{n}", active, xp.sqrt(apart + 0.02), places)
        point += whole[:, None]
        state = state + layer(f"update{n}", relu(point))
        outputs.append(layer("output", state))
    return outputs


def softmax(scores: Any, xp: ModuleType = np, axis: int = -1) -> Any:
    powers = xp.exp(scores - xp.amax(scores, axis=axis, keepdims=True))
    return powers / powers.sum(axis=axis, keepdims=True)
