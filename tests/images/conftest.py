import io

import pytest
from PIL import Image, ImageDraw, ImageFont

from evenhand import Registry, hookimpl


@pytest.fixture
def caption():
    """Draws text on a plain ground."""

    def draw(
        text="HELLO WORLD", *, ink="black", ground="white", mode="RGB", size=(480, 200), px=48
    ):
        image = Image.new(mode, size, ground)
        ImageDraw.Draw(image).text((24, 60), text, fill=ink, font=ImageFont.load_default(px))
        return image

    return draw


@pytest.fixture
def encoded():
    def encode(image, format="PNG", **options):
        file = io.BytesIO()
        image.save(file, format, **options)
        return file.getvalue()

    return encode


@pytest.fixture
def registry_with():
    """A registry with the built-ins, and the given factories under the name `mine`."""

    def build(*, ocr=None, tagger=None):
        class Plugin:
            @hookimpl
            def register_ocr_engines(self, register):
                if ocr:
                    register("mine", ocr)

            @hookimpl
            def register_taggers(self, register):
                if tagger:
                    register("mine", tagger)

        return Registry([Plugin()], installed=False)

    return build
