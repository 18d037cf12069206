"""Images as users really have them, read by the real Tesseract."""

import io
import os
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont, ImageOps

from evenhand.images import ImageError, fit, inside, read_image, thumbnail
from evenhand.images.pixels import MAX_FRAMES, SAMPLED_FRAMES, decode


def read(source):
    return read_image(source, ocr="tesseract", tagger=None)


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_exif_rotation_is_undone(caption, encoded, format):
    sideways = encoded(caption().rotate(90, expand=True), format, exif=exif(6))
    assert read(sideways).text == "HELLO WORLD"
    assert read(Image.open(io.BytesIO(sideways))).text == "HELLO WORLD"


@pytest.mark.parametrize("orientation", range(10))
def test_every_orientation_agrees_with_pillow(caption, encoded, orientation):
    file = encoded(caption(), exif=exif(orientation))
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    assert np.array_equal(decode(file).frames[0], expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("junk", [b"garbage!", b"II*\0\x08\0\0\0\xff\xff\x12\x01"])
def test_broken_exif_leaves_the_pixels_as_they_are(caption, encoded, format, junk):
    assert read(encoded(caption(), format, exif=b"Exif\0\0" + junk)).text == "HELLO WORLD"


@pytest.mark.parametrize("ink", ["white", "black", "grey", "yellow"])
def test_text_on_a_transparent_ground(caption, encoded, ink):
    # Under the transparency lies the ink's own colour, so dropping alpha would leave nothing.
    image = Image.new("RGB", (480, 200), ink)
    image.putalpha(caption(ink="white", ground="black", mode="L"))
    assert read(encoded(image)).text == "HELLO WORLD"


def test_white_and_black_text_on_one_transparent_ground(caption, encoded):
    image = caption("HELLO", ink="white", ground=(0, 0, 0, 0), mode="RGBA")
    ImageDraw.Draw(image).text((24, 120), "WORLD", fill="black", font=ImageFont.load_default(48))
    assert read(encoded(image)).text == "HELLO\nWORLD"


def deep(image):
    return Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 200 + 5000)


@pytest.mark.parametrize(
    ("change", "format", "options"),
    [
        (lambda image: image.convert("CMYK"), "JPEG", {}),
        (deep, "PNG", {}),
        (deep, "TIFF", {}),
        (lambda image: image.convert("F"), "TIFF", {}),
        (lambda image: image.convert("P"), "PNG", {}),
        (lambda image: ImageOps.invert(image).quantize(2), "GIF", {"transparency": 1}),
        (lambda image: image.convert("LA"), "PNG", {}),
        (lambda image: image.convert("1"), "BMP", {}),
        (Image.Image.copy, "WEBP", {}),
        (Image.Image.copy, "AVIF", {}),
        (Image.Image.copy, "JPEG", {"progressive": True}),
        (Image.Image.copy, "MPO", {"save_all": True, "append_images": [Image.new("RGB", (9, 9))]}),
    ],
)
def test_modes_and_formats_whatever_the_name(caption, tmp_path, change, format, options):
    change(caption()).save(tmp_path / "meme.png", format, **options)
    reading = read(tmp_path / "meme.png")
    assert (reading.text, len(reading.frames)) == ("HELLO WORLD", 1)


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF"])
def test_a_caption_on_one_later_frame(caption, encoded, format):
    frames = [caption("") for _ in range(40)]
    for place, frame in enumerate(frames):
        frame.paste("silver", (place * 10, 180, place * 10 + 8, 188))
    frames[23] = caption()
    reading = read(encoded(frames[0], format, save_all=True, append_images=frames[1:]))
    assert reading.text == "HELLO WORLD"
    assert [frame.index for frame in reading.frames if frame.text] == [23]
    assert reading.notes == (f"{SAMPLED_FRAMES} of 40 frames were read.",)


def test_repeated_frames_are_read_once(caption, encoded):
    first, *rest = [caption("ONE"), caption("TWO")] * 10
    reading = read(encoded(first, "GIF", save_all=True, append_images=rest))
    assert (reading.text, len(reading.frames), reading.notes) == ("ONE\nTWO", 2, ())


def test_the_callers_image_is_unchanged(caption, encoded, registry_with):
    class Vandal:
        def tag(self, images):
            for image in images:
                image.paste("red", (0, 0, *image.size))
            return [{} for _ in images]

    gif = encoded(caption("ONE"), "GIF", save_all=True, append_images=[caption("TWO"), caption()])
    animation = Image.open(io.BytesIO(gif))
    animation.seek(1)
    rotated = Image.open(io.BytesIO(encoded(caption(), "JPEG", exif=exif(6))))
    for image in (caption(), caption(mode="RGBA"), rotated, animation):

        def state(image=image):
            pixels = image.tobytes()
            return pixels, image.size, image.mode, image.format, image.tell(), dict(image.info)

        before = state()
        read_image(image, tagger="mine", registry=registry_with(tagger=Vandal))
        thumbnail(image)
        assert state() == before


def claiming(png, width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF"])
def test_a_cut_file_is_an_error(caption, encoded, format):
    file = encoded(caption(), format)
    with pytest.raises(ImageError, match="damaged"):
        read(file[: len(file) * 2 // 3])


@pytest.mark.parametrize("size", [(9_000, 9_000), (10_000, 10_000), (90_000, 90_000), (40_000, 2)])
def test_a_pixel_bomb_is_refused_from_its_header(caption, encoded, size):
    with pytest.raises(ImageError, match="over the limit"):
        read(claiming(encoded(caption()), *size))


def test_too_many_frames_are_refused(encoded):
    first, *rest = (Image.new("L", (2, 2), n % 2 * 255) for n in range(MAX_FRAMES + 1))
    with pytest.raises(ImageError, match="frames"):
        read(encoded(first, "GIF", save_all=True, append_images=rest))


def test_what_is_no_image_is_an_error(tmp_path, caption, encoded):
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**30)
    for source, cause in [
        (tmp_path / "absent.png", "absent.png.*No such file"),
        (tmp_path, "not a regular file"),
        (tmp_path / "pipe", "not a regular file"),
        (tmp_path / "huge", "256 MiB"),
        (b"", "none of JPEG"),
        (b"<html>Not found</html>", "none of JPEG"),
        (encoded(caption(), "EPS"), "none of JPEG"),
        ("http://127.0.0.1/a.png", "not fetched"),
        ("", "empty"),
        (None, "not NoneType"),
        (Image.new("RGB", (0, 0)), "no pixels"),
    ]:
        for use in (read, thumbnail):
            with pytest.raises(ImageError, match=cause):
                use(source)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.sampled_from(["JPEG", "PNG", "GIF", "WEBP", "BMP"]), st.integers(0), st.binary(max_size=4)
)
def test_an_edited_file_gives_rgb_frames_or_an_image_error(format, place, patch):
    file = io.BytesIO()
    Image.linear_gradient("L").resize((16, 16)).save(file, format)
    file.seek(place % file.tell())
    file.write(patch)
    try:
        frames = decode(file.getvalue()).frames
    except ImageError:
        return
    assert {frame.mode for frame in frames.values()} == {"RGB"}


@given(st.integers(1, 3000), st.integers(1, 300), st.sampled_from([1, 32]))
def test_fit_is_bounded(width, height, multiple):
    size = fit(Image.new("L", (width, height)), 100, multiple=multiple).size
    assert all(0 < edge <= 800 and edge % multiple == 0 for edge in size)


def test_a_thumbnail_is_a_small_upright_jpeg_without_metadata(caption, encoded):
    file = encoded(caption(size=(1000, 500)), "JPEG", exif=exif(6), comment="private")
    small = thumbnail(file)
    image = Image.open(io.BytesIO(small))
    assert (image.format, image.size, dict(image.getexif())) == ("JPEG", (128, 256), {})
    assert b"private" not in small


def test_a_tables_paths_stay_in_its_folder(tmp_path):
    folder = tmp_path / "memes"
    (folder / "sub").mkdir(parents=True)
    (folder / "out").symlink_to(tmp_path)
    (folder / "alias.png").symlink_to("sub/a.png")
    (tmp_path / "link").symlink_to(folder)
    wanted = folder.resolve() / "sub" / "a.png"
    for cell in ("sub/a.png", "sub\\a.png", " ./sub/../sub/a.png ", "alias.png", wanted):
        assert inside(folder, cell) == inside(tmp_path / "link", cell) == wanted
    for cell in ("../a.png", "..\\a.png", "out/a.png", "../memes2/a.png", tmp_path / "a.png"):
        with pytest.raises(ImageError, match="leaves the folder"):
            inside(folder, cell)
    for cell in ("http://127.0.0.1/a.png", "FILE:///a.png", "data:image/png;base64,AA"):
        with pytest.raises(ImageError, match="not fetched"):
            inside(folder, cell)
    with pytest.raises(ImageError, match="null"):
        inside(folder, "a\0.png")
