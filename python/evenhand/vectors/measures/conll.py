"""Tagged sentences, from CoNLL columns or CoNLL-U."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from evenhand.errors import InputError
from evenhand.files import StrPath
from evenhand.vectors.measures.textfile import read_lines

Sentence = list[list[str]]
"""For each token, its word and then its tags."""

_SPAN_TAG = re.compile(r"[BIESLU]-.+")
_CONLLU_ID = re.compile(r"\d+([-.]\d+)?")


@dataclass(frozen=True)
class Task:
    """One column of tags. Those of `spans` mark phrases: B-PER, I-PER, O."""

    name: str
    column: int
    spans: bool


def read_conll(path: StrPath) -> list[Sentence]:
    """A word and its tags on each line, and a blank line after each sentence.

    Of CoNLL-U, the form and the universal part of speech are kept. A first column that numbers
    each sentence's words is dropped.
    """
    lines = [line.strip(" \t") for line in read_lines(path)]
    words = (line for line in lines if line and not line.startswith(("#", "-DOCSTART-")))
    first = next(words, "")
    split = re.compile(" *\t[ \t]*" if "\t" in first else "[ \t]+").split
    width = max(len(split(first)), 2)
    conllu = width == 10 and _CONLLU_ID.fullmatch(split(first)[0])
    sentences: list[Sentence] = [[]]
    for at, line in enumerate(lines, 1):
        fields = split(line)
        if not line or line.startswith("-DOCSTART-"):
            sentences.append([])
        # Outside CoNLL-U a token may start with #, so a comment is told by its shape.
        elif line[0] == "#" and (conllu or _is_comment(line, len(fields) == width)):
            continue
        elif len(fields) != width:
            raise InputError(
                f"Cannot read {path}: line {at} has {len(fields)} columns, not {width}. Each "
                "line must hold a word and its tags, with tabs or spaces between them."
            )
        elif not conllu:
            sentences[-1].append(fields)
        elif fields[0].isdecimal():  # The others are multiword ranges and empty nodes.
            sentences[-1].append([fields[1], fields[3]])
    if not (sentences := [sentence for sentence in sentences if sentence]):
        raise InputError(f"Cannot read {path}: it holds no tagged words.")
    if not conllu and width > 2 and all(map(_is_numbered, sentences)):
        return [[token[1:] for token in sentence] for sentence in sentences]
    return sentences


def _is_comment(line: str, fits: bool) -> bool:
    return line[1:2] in " \t" and (" = " in line or not fits)


def _is_numbered(sentence: Sentence) -> bool:
    start = 0 if sentence[0][0] == "0" else 1
    return all(token[0] == str(at) for at, token in enumerate(sentence, start))


def tasks_of(sentences: Sequence[Sentence]) -> list[Task]:
    """Each column in which the tags vary, named for what they look like."""
    tasks: list[Task] = []
    for column in range(1, len(sentences[0][0])):
        tags = {token[column] for sentence in sentences for token in sentence}
        spans = all(tag == "O" or _SPAN_TAG.fullmatch(tag) for tag in tags)
        name = "POS" if not spans else "chunking" if tags & {"B-NP", "I-NP"} else "NER"
        if len(tags) > 1:
            taken = any(task.name == name for task in tasks)
            tasks.append(Task(f"{name} (column {column + 1})" if taken else name, column, spans))
    return tasks


def spans_of(tags: Sequence[str], starts: Sequence[bool]) -> set[tuple[int, int, str]]:
    """The phrases that IOB1, IOB2 or BIOES tags mark. `starts` is true where a sentence starts."""
    spans: list[tuple[int, int, str]] = []
    open_kind = None
    for at, (tag, start) in enumerate(zip(tags, starts, strict=True)):
        mark, _, kind = tag.partition("-")
        if kind == open_kind and mark in "IEL" and not start:
            spans[-1] = (spans[-1][0], at, kind)
        elif kind:
            spans.append((at, at, kind))
        open_kind = kind if kind and mark in "BI" else None
    return set(spans)
