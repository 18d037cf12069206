import gzip
import struct
import tracemalloc

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import evenhand as eh
from evenhand.vectors import Vectors

TWO = struct.pack("<2f", 1, 2)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "vectors").write_bytes(content)
        return eh.read_vectors(tmp_path / "vectors", **options)

    return read


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("crime-and-punishment.vec", {}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("high_precision.kv.bin", {"binary": True}),
        ("high_precision.kv.txt", {}),
        ("lee_fasttext.vec", {}),
        ("test_glove.txt", {"no_header": True}),
        ("word2vec_pre_kv_c", {}),
    ],
)
def test_sample_files_read_as_in_gensim(shared, read, name, options):
    file = shared / "data/vectors/formats" / name
    theirs = KeyedVectors.load_word2vec_format(file, **options)
    for ours in (eh.read_vectors(file), read(gzip.compress(file.read_bytes()))):
        assert ours.words == theirs.index_to_key
        assert np.array_equal(ours.matrix, theirs.vectors)


def test_a_fasttext_model_is_named(shared):
    with pytest.raises(eh.InputError, match=r"fastText model.*\.vec"):
        eh.read_vectors(shared / "data/vectors/formats/lee_fasttext.bin")


@pytest.mark.parametrize(
    "content",
    [
        b"2 2\na 1 2\nb 1.0 2e0\n",
        b"a 1 2\nb 1 2",
        b"\xef\xbb\xbf2 2\r\na 1 2 \r\n\r\nb 1 2 \r\n",
        b"a\t1\t2\nb  1  2\n\n",
        b"a 1 2\rb 1 2\r",
        b"2 2\na " + TWO + b"b " + TWO,
        b"2 2\na " + TWO + b"\nb " + TWO + b"\n",
        gzip.compress(b"a 1 2\n") + gzip.compress(b"b 1 2\n"),
    ],
)
def test_layouts(read, content):
    vectors = read(content)
    assert (vectors.words, vectors.matrix.tolist()) == (["a", "b"], [[1, 2], [1, 2]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"a 1 2\n\xff\xfa 1 2\n", "row 2 has invalid UTF-8"),
        (b"2 2\na " + TWO + b"\xffb " + TWO, "row 2 has invalid UTF-8"),
        (b"2 2\na 1 2\nb 1", "row 2 is cut short"),
        (b"a 1 2\nb 1 2\nc 1", "row 3 is cut short"),
        (b"2 2\na " + TWO + b"b " + TWO[:5], "row 2 is cut short"),
        (b"3 2\na 1 2\nb 1 2\n", "row 3 is missing"),
        (b"1 2\na 1 2\nb 1 2\n", "row 2 is one more"),
        (b"1000000000000 300\na 1 2\n", "claims 1000000000000 rows"),
        (b"99000000 2\na 1 2\n", "row 2 is missing"),
        (b"1 99999999\na 1\n", "99999999 dimensions"),
        (b"2 2\na 1 2 3\nb 1 2 3\n", "says 2 dimensions, but rows have 3"),
        (b"a 1 2\nb nan 2\n", "row 2 holds NaN"),
        (b"a 1 2\nb 1e39 2\n", "row 2 holds .* too large"),
        (b"1 2\na " + struct.pack("<2f", 1, np.inf), "row 1 holds NaN"),
        (b"a 1 2\nb 1 2\nc 1,5 2\n", "row 3 has something other than a number"),
        (b"word,x,y\na,1,2\n", "not a word and then numbers"),
        (gzip.compress(b"a 1 2\n" * 99)[:-9], "gzip is cut"),
        ("a 1 2\n".encode("utf-16"), "UTF-16"),
        (b"PK\x03\x04....", "zip archive"),
        (b"\x80\x04\x95", "pickle"),
        pytest.param(b"a 1 2\nb 1 2\n" + b"c" * (9 << 20), "row 3 is longer", id="long row"),
    ],
)
def test_a_bad_file_gives_row_and_cause_and_takes_little_memory(read, content, message):
    tracemalloc.start()
    try:
        with pytest.raises(eh.InputError, match=message):
            read(content)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_options(read):
    assert read(b"3 1\na 1\nb 2\nc oops", limit=2).words == ["a", "b"]
    assert read(b"caf\xe9 1\n", replace_invalid=True).words == ["caf\ufffd"]


def test_words_with_spaces(read, tmp_path):
    vectors = read("route 66 1 2\nthe 3 4\n. . . 5 6\nno\xa0break 7 8\n".encode())
    assert vectors.words == ["route 66", "the", ". . .", "no\xa0break"]
    with pytest.raises(eh.InputError, match="row 1 has a space"):
        vectors.save(tmp_path / "out.txt")
    assert [file.name for file in tmp_path.iterdir()] == ["vectors"]
    vectors.save(tmp_path / "out.txt", spaces="_")
    words = ["route_66", "the", "._._.", "no\xa0break"]
    assert eh.read_vectors(tmp_path / "out.txt").words == words
    assert KeyedVectors.load_word2vec_format(tmp_path / "out.txt").index_to_key == words


@pytest.mark.parametrize("name", ["v.bin", "v.txt", "v.vec", "v.glove", "v.bin.gz", "v.TXT.gz"])
def test_gensim_reads_what_is_written(tmp_path, toy, name):
    toy.save(tmp_path / name)
    theirs = KeyedVectors.load_word2vec_format(
        tmp_path / name, binary=".bin" in name, no_header=".glove" in name
    )
    assert theirs.index_to_key == toy.words
    assert np.array_equal(theirs.vectors, toy.matrix)


@pytest.mark.parametrize("name", ["v.bin", "v.txt", "v.glove.gz"])
def test_a_file_of_many_blocks(tmp_path, name):
    matrix = np.random.default_rng(0).standard_normal((30_000, 50), np.float32)
    matrix[8000:] = 0  # Later rows are shorter than the first, so the matrix has to grow.
    vectors = Vectors(map(str, range(len(matrix))), matrix)
    vectors.save(tmp_path / name)
    read = eh.read_vectors(tmp_path / name)
    assert read.words == vectors.words
    assert np.array_equal(read.matrix, matrix)


@given(
    matrix=arrays(
        np.float32,
        array_shapes(min_dims=2, max_dims=2),
        elements=st.floats(width=32, allow_nan=False, allow_infinity=False),
    ),
    format=st.sampled_from(["binary", "text", "glove"]),
    data=st.data(),
)
def test_a_save_is_refused_or_reads_back_exactly(tmp_path_factory, matrix, format, data):
    if format == "binary":  # The bytes of one or two floats can spell text, but not those of 1.
        matrix[0, 0] = 1
    word = st.text(max_size=4) | st.sampled_from(["1", "nan", "\t", "a\t1", "\x0c"])
    words = data.draw(st.lists(word, min_size=len(matrix), max_size=len(matrix)))
    file = tmp_path_factory.getbasetemp() / "round-trip"
    try:
        Vectors(words, matrix).save(file, format)
    except eh.InputError:
        assert any(word.split() != [word] for word in words)
        return
    read = eh.read_vectors(file)
    assert (read.words, read.format) == (words, format)
    assert read.matrix.tobytes() == matrix.tobytes()


def test_a_failed_save_leaves_the_earlier_file(toy, toy_file):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = toy_file.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        toy.save(toy_file, progress=interrupt)
    toy.matrix[-1, 0] = np.nan
    with pytest.raises(eh.InputError, match=f"row {len(toy)} holds NaN"):
        toy.save(toy_file)
    assert toy_file.read_bytes() == before
    assert list(toy_file.parent.iterdir()) == [toy_file]


def test_the_source_is_never_replaced(toy_file):
    with pytest.raises(eh.InputError, match="it is an input"):
        eh.debias(eh.read_vectors(toy_file)).save(toy_file)


def test_to_and_from_gensim(toy):
    keyed = toy.to_gensim()
    assert keyed.most_similar(keyed["king"], topn=1)[0][0] == "king"
    back = Vectors.from_gensim(keyed)
    assert back.words == toy.words
    assert np.shares_memory(back.matrix, toy.matrix)
