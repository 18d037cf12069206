"""Word lists, scored pairs and CoNLL files."""

import json

import pytest

import evenhand as eh
from evenhand.vectors import read_word_lists
from evenhand.vectors.measures.conll import read_conll, spans_of, tasks_of
from evenhand.vectors.measures.pairs import read_pairs

AGE = {"defining_sets": [["jung", "alt"], ["Kind", "Großvater"]]}


@pytest.fixture
def file(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "file").write_bytes(text.encode(encoding))
        return tmp_path / "file"

    return write


def test_the_built_in_lists():
    lists = read_word_lists()
    assert list(lists.categories) == ["gender", "race", "religion"]
    assert len(lists.intersections.names) == len(lists.intersections.stereotypes) == 6


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_lists(file, encoding):
    text = json.dumps({"categories": {"age": AGE}}, ensure_ascii=False)
    age = read_word_lists(file(text, encoding)).categories["age"]
    assert age.equality_sets == age.defining_sets == (("jung", "alt"), ("Kind", "Großvater"))
    assert age.targets == ("jung", "alt", "Kind", "Großvater")


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ('{"categories": {},}', "not JSON.*line 1"),
        ("[" * 100_000, "not JSON"),
        ('{"categories": {"a": 1, "a": 2}}', "'a' is given twice"),
        ([], "must be an object"),
        ({"categories": {}}, "categories is empty"),
        ({"format_version": 2, "categories": {"age": AGE}}, "format_version is 2"),
        ({"categories": {"age": AGE | {"keeps": []}}}, "unknown key 'keeps'"),
        ({"categories": {"age": AGE | {"keep": "Kind"}}}, "age.keep must be a list"),
        ({"categories": {"age": AGE | {"contrast": [0, 2]}}}, "two positions"),
        ({"categories": {"age": {"defining_sets": [["a", "b"], ["c", "d", "e"]]}}}, "hold 2 words"),
        ({"categories": {"age": AGE}, "weat": {"t": {"x": []}}}, "needs 'y', 'a', 'b'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_lists(file, lists, message):
    with pytest.raises(eh.InputError, match=message):
        read_word_lists(file(lists if isinstance(lists, str) else json.dumps(lists)))


@pytest.mark.parametrize(
    "text",
    [
        "# A comment\nold\tnew\t1.5\ncup\tmug\t9\nfive\t5\t8\n",
        "old  new 1.5\r\ncup mug  9 \r\n\r\nfive 5 8",
        "\ufeffWord 1,Word 2,Human (mean)\nold,new,1.5\ncup,mug,9\nfive,5,8\n,,\n",
        "1.5,old,new\n9,cup,mug\n8,five,5\n",
        ",word1,word2,score\n0,old,new,1.5\n1,cup,mug,9\n2,five,5,8\n",
        'My pairs;;\n\na;b;score\n"old";"new";1,5\ncup;mug;9\na;b;score\nfive;5;8\n',
        "w1\tw2\tPOS\tSimLex\tsd\nold\tnew\tA\t1.5\t7\ncup\tmug\tN\t9\t7\nfive\t5\tN\t8\t7\n",
    ],
)
def test_pairs(file, text):
    assert read_pairs(file(text)) == [("old", "new", 1.5), ("cup", "mug", 9), ("five", "5", 8)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no lines of two words"),
        ("a,b,1\nc,d,high\ne,f,2\n", "line 2"),
        ("w1,w2,score\na,b,n/a\nc,d,1\ne,f,2\n", "line 2"),
        ("a,b\nc,d,1\ne,f,2\n", "line 1"),
        ("0,a,b\n1,c,d\n", "no column of scores"),
        ("a,b,1\nc,,1\ne,f,2\n", "line 2"),
        ("a,b,1\nc,d,1,5\ne,f,2\n", "line 2"),
    ],
)
def test_bad_pairs(file, text, message):
    with pytest.raises(eh.InputError, match=message):
        read_pairs(file(text))


def test_text_that_is_not_utf_8_is_named(file):
    with pytest.raises(eh.InputError, match="line 2 is not UTF-8"):
        read_pairs(file("a b 1\ncafé b 2\n", "cp1252"))


@pytest.mark.parametrize(
    "text",
    [
        "#\tO\nBob\tB-PER\n\t\n#tag\tO\n",
        "\ufeff# O\r\nBob  B-PER \r\n\r\n\r\n#tag O",
        "-DOCSTART- O\n\n# O\nBob B-PER\n\n#tag O\n",
        "# id = 1\n#\tO\nBob\tB-PER\n\n# id = 2\n#tag\tO\n",
        "# id = 1\n# O\nBob B-PER\n\n# id = 2\n#tag O\n",
        "1\t#\tO\n2\tBob\tB-PER\n\n1\t#tag\tO\n",
    ],
)
def test_conll(file, text):
    assert read_conll(file(text)) == [[["#", "O"], ["Bob", "B-PER"]], [["#tag", "O"]]]


def test_conll_2003_has_three_tasks(file):
    text = "-DOCSTART- -X- -X- O\n\nAnn NNP B-NP B-PER\nruns VBZ B-VP O\n"
    assert [task.name for task in tasks_of(read_conll(file(text)))] == ["POS", "chunking", "NER"]


def test_conllu(file):
    rows = [("1-2", "don't", "_"), ("1", "do", "AUX"), ("2", "n't", "PART"), ("2.1", "go", "VERB")]
    lines = [f"{at}\t{form}\t_\t{tag}" + "\t_" * 6 for at, form, tag in rows]
    text = "\n".join(["# text = don't", *lines])
    assert read_conll(file(text)) == [[["do", "AUX"], ["n't", "PART"]]]


@pytest.mark.parametrize(
    ("text", "message"),
    [("\n", "no tagged words"), ("a O\nb\n", "line 2 has 1 columns"), ("a\nb\n", "line 1")],
)
def test_bad_conll(file, text, message):
    with pytest.raises(eh.InputError, match=message):
        read_conll(file(text))


@pytest.mark.parametrize(
    ("name", "sentences", "tokens"),
    [("wnut17/wnut17train.conll", 3394, 62730), ("ud_ewt/en_ewt-ud-test.conllu", 2077, 25094)],
)
def test_real_corpora(shared, name, sentences, tokens):
    read = read_conll(shared / "data" / name)
    assert (len(read), sum(map(len, read))) == (sentences, tokens)


@pytest.mark.parametrize(
    "tags", ["B-X I-X B-X O B-Y B-Y", "I-X I-X B-X O I-Y I-Y", "B-X E-X S-X O S-Y S-Y"]
)
def test_spans_in_each_scheme(tags):
    starts = [True, False, False, False, False, True]
    assert spans_of(tags.split(), starts) == {(0, 1, "X"), (2, 2, "X"), (4, 4, "Y"), (5, 5, "Y")}
