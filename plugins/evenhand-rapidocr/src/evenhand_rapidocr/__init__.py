"""RapidOCR as an OCR engine for Evenhand."""

from evenhand.plugins import Register, hookimpl

EVENHAND_API = 1


@hookimpl
def register_ocr_engines(register: Register) -> None:
    register("rapidocr", "evenhand_rapidocr.engine:RapidOcr")
