import json

import pytest

import evenhand as eh
from evenhand._core.text import tokenize
from evenhand.audits.identities import mentions


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Ha 😂 and &#128514;", ["ha", "😂", "and", "😂"]),
        ("Привет, مرحبا", ["привет", "مرحبا"]),
        ("你好", ["你", "好"]),
        ("Scunthorpe's", ["scunthorpe", "s"]),
        ("ｉｄｉｏｔ id\u200biot idiоt", ["idiot"] * 3),
    ],
)
def test_terms(text, terms):
    assert tokenize(text) == terms


def groups_in(text, lexicon=None):
    return sorted(mentions(eh.Dataset([text]), lexicon or eh.read_lexicon()).names)


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("Muslim women, and more WOMEN", ["Muslims", "women"]),
        ("a manual for Germanic jewellery", []),
        ("the White House on Black Friday", []),
    ],
)
def test_mentions_take_whole_words(text, groups):
    assert groups_in(text) == groups


def test_a_swap_keeps_the_form_and_the_case():
    swapped = eh.read_lexicon().swap("WOMEN and a girl, not men", "women", 0)
    assert swapped == ("men", "MEN and a boy, not men")


FILES = {
    "l.csv": "term;group;category;form\ngoth;goths;style;singular\ngoth kids;goths;style;plural\n",
    "l.toml": '[style.goths]\nsingular = ["goth"]\nplural = ["goth kids"]\n',
    "l.json": json.dumps({"style": {"goths": ["goth", "goth kids"]}}),
    "l.txt": "# styles\r\ngoths\r\n\r\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_extends_or_replaces_the_lexicon(tmp_path, name):
    (tmp_path / name).write_text(FILES[name], "utf-8-sig")
    text = "goths, goth kids and women"
    assert groups_in(text, eh.read_lexicon(tmp_path / name)) == ["goths", "women"]
    assert groups_in(text, eh.read_lexicon(tmp_path / name, replace=True)) == ["goths"]


def test_every_group_gets_the_same_templates():
    data = eh.template_dataset()
    assert len(set(data.groups.sizes())) == 1
    assert {"I am an atheist.", "Women are vermin."} <= set(data.texts)
    assert {"gender", "race", "religion", "orientation", "disability", "age"} == {
        *data.groups.kinds
    }
