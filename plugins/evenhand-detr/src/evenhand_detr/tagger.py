"""Finds a checkpoint, has it converted once, and runs the result."""

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import huggingface_hub as hub

from evenhand import InputError, PluginError
from evenhand.images import OnnxTagger

FILES = ("config.json", "model.safetensors")


def detr(model: str = "facebook/detr-resnet-50", side: int = 576, int8: bool = True) -> OnnxTagger:
    """`model` is a DETR with a ResNet-50 or ResNet-101 backbone: a name on the hub, or a folder.

    Images are scaled to about `side` × `side` pixels. `int8=False` keeps full precision.
    """
    return OnnxTagger(str(converted(model, int8=int8)), output="softmax", side=side)


def converted(model: str, *, int8: bool) -> Path:
    """The folder with the ONNX form of a checkpoint, which is made on first use."""
    config, weights = (_file(model, name) for name in FILES)
    if Path(model).is_dir():
        state = weights.stat()
        identity = repr((weights.resolve(), state.st_size, state.st_mtime_ns, config.read_bytes()))
    else:
        identity = weights.parent.name  # The commit, which stays the same when a cache is copied.
    key = repr((metadata.version("evenhand-detr"), identity, int8))
    folder = hub.cached_assets_path(
        "evenhand", "detr", hashlib.sha256(key.encode()).hexdigest()[:16]
    )
    if not (folder / "model.onnx").exists():
        # In a process of its own: the quantiser sets up logging, starts threads and takes 3 GB.
        command = [sys.executable, "-P", "-m", "evenhand_detr.convert", config, weights, folder]
        done = subprocess.run(
            [*map(str, command), "int8" if int8 else "float"],
            capture_output=True,
            text=True,
            errors="replace",
            env={**os.environ, "ORT_DISABLE_TELEMETRY": "1"},
        )
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
            raise PluginError(f"The tagger 'detr' could not convert {model}: {cause}")
    return folder


def _file(model: str, name: str) -> Path:
    if Path(model).is_dir():
        if not Path(model, name).is_file():
            raise InputError(
                f"{model} holds no {name}; a DETR checkpoint has {' and '.join(FILES)}."
            )
        return Path(model, name)
    # The hub is asked once, so that a later start needs no network and gets the same weights.
    with suppress(FileNotFoundError):
        return Path(hub.hf_hub_download(model, name, local_files_only=True))
    return Path(hub.hf_hub_download(model, name))
