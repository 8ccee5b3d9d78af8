"""The architecture of the Couinaud networks, which classify points in a liver.

In each round the points vote for landmarks, such as a fissure or the hilum, and every point then learns how
far it lies from them. The landmarks are learned; nobody names them. Arrays are (livers, points, channels).
"""

from functools import cache
from operator import add, mul

from vst_annotator.learning.layers import dense, mean, relu, softmax
from vst_annotator.learning.network import Array, Network, Weights
from vst_annotator.organs.liver.couinaud.lattice import VIEW_SIZE

WIDTH = 48
LANDMARKS = 8
_VOTE_SHARPNESS = 3


def layer_sizes(rounds: int, outputs: int) -> dict[str, tuple[int, int]]:
    """The input and output channels of each dense layer. Its bias is stored as NAME_bias."""
    sizes = {"view": (VIEW_SIZE + 3, WIDTH), "start": (WIDTH, WIDTH), "output": (WIDTH, outputs)}
    for n in range(rounds):
        sizes[f"votes{n}"] = (WIDTH, LANDMARKS)
        sizes[f"whole{n}"] = (WIDTH + 3 * LANDMARKS, WIDTH)
        sizes[f"point{n}"] = (WIDTH + LANDMARKS + 3, WIDTH)
        sizes[f"update{n}"] = (WIDTH, WIDTH)
    return sizes


def scores_by_round(
    weights: Weights, surroundings: Array, places: Array, dropout: Array = 1.0
) -> list[Array]:
    """Each point's scores after each round. Training uses them all, and a mask for `dropout`."""
    rounds = sum(name.startswith("votes") and name.endswith("_bias") for name in weights)
    inputs = {"surroundings": surroundings, "places": places, "dropout": dropout}
    return _architecture(rounds).run(weights | inputs)


@cache
def _architecture(rounds: int) -> Network:
    network = Network()

    def add_dense(name: str, *inputs: str) -> str:
        return network.add(dense, name, f"{name}_bias", *inputs)

    state = add_dense("start", network.add(relu, add_dense("view", "surroundings", "places")))
    for n in range(rounds):
        active = network.add(relu, state)
        landmarks = network.add(_landmarks, f"votes{n}", f"votes{n}_bias", active, "places")

        pooled = network.add(mul, network.add(mean, active, axis=1), "dropout")
        of_liver = add_dense(f"whole{n}", pooled, network.add(_as_one_row, landmarks))
        of_point = add_dense(f"point{n}", active, network.add(_distances, "places", landmarks), "places")

        update = add_dense(f"update{n}", network.add(relu, network.add(add, of_point, of_liver)))
        state = network.add(add, state, update)
        network.outputs.append(add_dense("output", state))
    return network


def _landmarks(weights: Array, bias: Array, active: Array, places: Array) -> Array:
    """(livers, landmarks, 3): the mean of the points' places, weighted by the softmax of their votes."""
    votes = weights.T @ active.swapaxes(1, 2) + bias[:, None]  # Points last, where NumPy reduces fastest.
    return softmax(_VOTE_SHARPNESS * votes) @ places


def _distances(places: Array, landmarks: Array) -> Array:
    """From each point p to each landmark l: √(|p|² + |l|² − 2 p·l + 0.02), which is smooth at 0."""
    place_squares = (places * places).sum(2)[:, :, None]
    landmark_squares = (landmarks * landmarks).sum(2)[:, None]
    products = places @ landmarks.swapaxes(1, 2)
    return (place_squares + landmark_squares - 2 * products + 0.02) ** 0.5


def _as_one_row(landmarks: Array) -> Array:
    return landmarks.reshape(len(landmarks), 1, -1)
