"""A run's network as an ONNX file, checked against PyTorch. `models.sessions` describes the format."""

import json
import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxscript import optimizer

from facemend.errors import FacemendError
from facemend.files import atomic
from facemend.models import sessions
from facemend.training import recipes
from facemend.training.checkpoints import Checkpoint
from facemend.training.recipe import Network

OPSET = 20
TOLERANCE = 1e-3  # Of an output's largest value.


def export(run: Path, path: Path) -> float:
    """Write the run's averaged weights to `path`. Returns the largest relative difference from PyTorch's outputs."""
    saved = Checkpoint.load(run)
    network = recipes.recipe_named(saved.recipe).network_type(recipes.options_of(saved.recipe, saved.options)).eval()
    network.load_state_dict(
        {name: weight.half() if weight.is_floating_point() else weight for name, weight in saved.average.items()}
    )
    model = _trace(network)
    _halve_weights(model, {name for name, weight in saved.average.items() if weight.is_floating_point()})
    facts = {"format": sessions.FORMAT_VERSION, "recipe": saved.recipe, "options": json.dumps(saved.options)}
    helper.set_model_props(model, {name: str(fact) for name, fact in facts.items()})
    content = _sealed(model)
    difference = _difference(network, content)
    if not difference <= TOLERANCE:
        raise FacemendError(f"{run}: the exported network differs from PyTorch's by {difference:.2g}; nothing written")
    with atomic(path) as scratch:
        scratch.write_bytes(content)
    return difference


def _trace(network: Network) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            network.example(),
            input_names=network.inputs,
            output_names=network.outputs,
            dynamic_shapes=network.free_shapes,
            opset_version=OPSET,
            dynamo=True,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    # Weights must keep their names and shapes for the trainer to start from them, so nothing is folded into them.
    weights = set(network.state_dict())
    optimizer.fold_constants(
        program.model,
        should_fold=lambda node: False if any(value and value.name in weights for value in node.inputs) else None,
    )
    optimizer.remove_unused_nodes(program.model)
    model: onnx.ModelProto = program.model_proto
    # The exporter's notes hold stack traces, with paths of the machine.
    del model.graph.value_info[:]
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    return model


def _halve_weights(model: onnx.ModelProto, names: set[str]) -> None:
    """Store weights in float16. ONNX Runtime turns them back once, when it loads the file."""
    for tensor in model.graph.initializer:
        if (name := tensor.name) in names:
            tensor.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), f"network.{name}")
            )
            model.graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))


def _sealed(model: onnx.ModelProto) -> bytes:
    """Protocol buffers merge when joined, so the checksum can be a metadata entry at the very end."""
    seal = onnx.ModelProto()
    helper.set_model_props(seal, {"sha256": "0" * sessions.DIGEST_LENGTH})
    content: bytes = model.SerializeToString() + seal.SerializeToString()
    return content[: -sessions.DIGEST_LENGTH] + sessions.digest(content)


@torch.no_grad()
def _difference(network: Network, content: bytes) -> float:
    inputs = network.example()
    expected = network(*inputs)
    feed = {name: tensor.numpy() for name, tensor in zip(network.inputs, inputs, strict=True)}
    pairs = zip(
        expected if isinstance(expected, tuple) else [expected],
        sessions.start_session(content).run(None, feed),
        strict=True,
    )
    return float(
        np.max(
            [
                np.abs(ours.numpy() - theirs).max(initial=0) / np.abs(ours.numpy()).max(initial=1)
                for ours, theirs in pairs
            ]
        )
    )
