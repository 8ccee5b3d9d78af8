"""The runner of every neural network: a graph of layers, whose weights are plain arrays.

An architecture is built once with `Network.add`, and run with the weights and inputs by name:

    network = Network()
    hidden = network.add(relu, network.add(dense, "weights", "bias", "features"))
    network.outputs = [hidden]
    (result,) = network.run({"weights": weights, "bias": bias, "features": features})

A kind of layer is any function from arrays to a new array. The common ones are in `layers.py`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from vst_annotator.blas import one_blas_thread

Array = Any  # NumPy's, or PyTorch's while a model builder trains the network.
Weights = dict[str, Array]


@dataclass(frozen=True)
class Layer:
    operation: Callable[..., Array]
    arguments: tuple[str, ...]  # Names of weights, of the network's inputs or of earlier layers.


@dataclass
class Network:
    layers: dict[str, Layer] = field(default_factory=dict)  # In the order in which they run.
    outputs: list[str] = field(default_factory=list)

    def add(self, operation: Callable[..., Array], *arguments: str, **options: object) -> str:
        """Append a layer, and return the name by which later layers take its result."""
        name = f"{operation.__name__}:{len(self.layers)}"
        self.layers[name] = Layer(partial(operation, **options), arguments)
        return name

    @one_blas_thread()
    def run(self, weights_and_inputs: Mapping[str, Array]) -> list[Array]:
        """The results of the layers that `outputs` names."""
        arrays = dict(weights_and_inputs)
        last_use = {argument: name for name, layer in self.layers.items() for argument in layer.arguments}
        for name, layer in self.layers.items():
            arrays[name] = layer.operation(*(arrays[argument] for argument in layer.arguments))
            # Activations are large, so each is freed as soon as no later layer needs it.
            for argument in layer.arguments:
                if last_use[argument] == name and argument not in self.outputs:
                    arrays.pop(argument, None)
        return [arrays[name] for name in self.outputs]
