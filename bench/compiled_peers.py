"""A PyTorch module as ONNX Runtime and OpenVINO run it, each in the precision that it finds quickest by itself."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import torch

from bench.timing import Work


def compiled(module: Any, given: Any) -> list[Work]:
    # Both would otherwise report their use to their makers.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import onnxruntime
    import openvino

    threads = torch.get_num_threads()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Its threads would otherwise spin for long after a run, in the next contender's time.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    with tempfile.TemporaryDirectory() as scratch, torch.inference_mode(False), torch.no_grad():
        path = str(Path(scratch, "model.onnx"))
        torch.onnx.export(module, (given.clone(),), path, input_names=["given"], dynamo=False)
        session = onnxruntime.InferenceSession(path, options)
        settings = {"INFERENCE_NUM_THREADS": threads, "PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
        request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
    inputs = {"given": given.numpy()}
    return [partial(session.run, None, inputs), partial(request.infer, inputs)]
