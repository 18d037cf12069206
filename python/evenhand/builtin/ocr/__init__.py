"""The built-in OCR engine."""

from evenhand.plugins.hooks import Register, hookimpl


@hookimpl
def register_ocr_engines(register: Register) -> None:
    register("tesseract", "evenhand.builtin.ocr.tesseract:Tesseract")
