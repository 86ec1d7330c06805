"""The model interface, ONNX sessions and the shipped weights."""
