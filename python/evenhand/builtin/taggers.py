"""The built-in object tagger."""

from evenhand.plugins.hooks import Register, hookimpl


@hookimpl
def register_taggers(register: Register) -> None:
    register("onnx", "evenhand.images.onnx:OnnxTagger")
