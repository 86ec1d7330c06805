"""Exported networks, run on ONNX Runtime.

An exported file is ONNX with float16 weights. Its metadata names the format version, the recipe and its options,
and its last 64 bytes are the SHA-256 of the rest, in hexadecimal.
"""

import hashlib
from pathlib import Path

import numpy as np
import onnxruntime

from facemend.errors import FacemendError

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "weights"
DIGEST_LENGTH = 64
_PROVIDERS = ("CUDAExecutionProvider", "DmlExecutionProvider", "CPUExecutionProvider")


def digest(content: bytes) -> bytes:
    """What the end of an exported file must be."""
    return hashlib.sha256(memoryview(content)[:-DIGEST_LENGTH]).hexdigest().encode()


def start_session(content: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Several networks take turns, so the threads of one must not spin while another runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    providers = [name for name in _PROVIDERS if name in onnxruntime.get_available_providers()]
    return onnxruntime.InferenceSession(content, options, providers=providers)


class Exported:
    def __init__(self, path: Path) -> None:
        cure = "reinstall facemend" if path.parent == SHIPPED else "make it again with `facemend export`"
        try:
            content = path.read_bytes()
        except OSError as error:
            raise FacemendError(f"{path}: {error.strerror}; {cure}") from error
        if content[-DIGEST_LENGTH:] != digest(content):
            raise FacemendError(f"{path}: damaged, or not a facemend model; {cure}")
        self._session = start_session(content)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        if int(self.metadata["format"]) > FORMAT_VERSION:
            raise FacemendError(f"{path}: exported by a newer facemend; upgrade to use it")

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """Run on one sample. Neither the inputs nor the outputs have a batch axis."""
        feed = {name: array[None] for name, array in zip(self._inputs, inputs, strict=True)}
        return [output[0] for output in self._session.run(None, feed)]
