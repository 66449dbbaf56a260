"""Saving, quantising and opening ONNX models."""

from pathlib import Path
from typing import Any

import onnxruntime


def session(model: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Running one process per core scales better than running several threads in a layer.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        model,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # The fused kernel is several times slower.
    )


def save(graph: str, weights: dict[str, Any], path: Path) -> None:
    """Save a graph, given in ONNX's text form, with its weights."""
    import onnx

    header = '<ir_version: 9, opset_import: ["": 20, "com.microsoft": 1]>'
    model = onnx.parser.parse_model(header + graph)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(w, n) for n, w in weights.items())
    onnx.save(model, path)


def quantise(source: Path, target: Path) -> None:
    """Store the weights of matrix products in 8 bits."""
    import logging

    from onnxruntime.quantization import quantize_dynamic

    logging.disable(logging.WARNING)  # The quantiser logs advice that does not apply here.
    try:
        # Seven bits of range, because AVX2 sums pairs of products in 16 bits and would overflow.
        quantize_dynamic(
            source,
            target,
            ["MatMul"],
            per_channel=True,
            reduce_range=True,
            extra_options={"DefaultTensorType": 1},  # Float, where ONNX cannot infer a type.
        )
    finally:
        logging.disable(logging.NOTSET)
