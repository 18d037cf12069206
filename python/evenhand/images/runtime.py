"""ONNX Runtime, with its telemetry off."""

import os
import sys
from types import ModuleType
from typing import Any

from evenhand.errors import require
from evenhand.files import StrPath
from evenhand.images.locks import ProcessLock

_SWITCH = "ORT_DISABLE_TELEMETRY"
_importing = ProcessLock()


def onnx_runtime() -> ModuleType:
    """The `onnxruntime` module.

    Importing it stores a device identifier and starts an uploader, before its API can say no. Only
    a variable prevents that, so the C library sees one for the length of the import.
    """
    with _importing():
        silence = "onnxruntime" not in sys.modules and _SWITCH not in os.environ
        if silence:
            os.putenv(_SWITCH, "1")
        try:
            runtime = require("onnxruntime", extra="onnx")
        finally:
            if silence:
                os.unsetenv(_SWITCH)
    runtime.disable_telemetry_events()
    return runtime


def onnx_session(model: StrPath | bytes) -> Any:
    """An ONNX Runtime session that works in its caller's thread alone, and prints nothing.

    Batches get their speed from one image on each core, which is faster than all cores on one
    image, gives the same numbers on any count of cores, and leaves no threads to lose in a fork.
    """
    runtime = onnx_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # Memory plans are kept for each input shape, and images come in endless shapes.
    options.enable_mem_pattern = False
    source = model if isinstance(model, bytes) else str(model)
    return runtime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
