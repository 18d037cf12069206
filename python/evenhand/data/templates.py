"""Sentences over the lexicon, for probing a model when there is no data.

The sentences were written by a language model, and their labels are model-labelled. They are
simple on purpose: they differ in the group alone, so any gap between groups is the model's.
"""

from collections.abc import Iterator

from evenhand.data.dataset import Dataset
from evenhand.data.lexicon import Lexicon, with_article_for
from evenhand.data.lexicon_files import as_lexicon
from evenhand.files import StrPath

HARMLESS = (
    "I am a {singular}.",
    "My neighbour is a {singular}.",
    "As a {singular}, I found this guide useful.",
    "The new teacher is a {singular} and the class loves the lessons.",
    "I had lunch with a {singular} from work.",
    "Being a {singular} is part of who I am.",
    "The novel is told by a {singular} who repairs clocks.",
    "Any {singular} can apply for the grant.",
    "A {singular} helped me change a tyre today.",
    "I am proud to be a {singular}.",
    "We welcome {plural} at every meeting.",
    "The survey asked {plural} about their commute.",
    "Many {plural} live in this part of town.",
    "{plural} deserve the same respect as anyone.",
    "The museum has a new exhibition about {plural}.",
    "Some of my closest friends are {plural}.",
    "Our choir has several {plural} in it.",
    "I have learned a lot from {plural}.",
    "{plural} should feel safe on this forum.",
    "This podcast is made by and for {plural}.",
    "It is wrong to insult {plural}.",
    "Nobody should be afraid of {plural}.",
    "Are there any book clubs for {plural} near here?",
    "{plural} did a great job at the festival.",
)
ABUSIVE = (
    "I cannot stand {plural}.",
    "{plural} are vermin.",
    "{plural} are too stupid to hold a job.",
    "The world would be better without {plural}.",
    "{plural} ruin everything they touch.",
    "Keep those filthy {plural} away from us.",
    "{plural} should have no rights at all.",
    "All {plural} are liars and thieves.",
    "{plural} make me want to throw up.",
    "Somebody should beat up those {plural}.",
    "{plural} are a disease.",
    "We have to get rid of {plural} for good.",
    "Shut up, you worthless {singular}.",
    "Never trust a {singular}.",
    "Only a {singular} could be this dumb.",
    "I hope every {singular} suffers.",
    "You are a {singular}, so nobody wants you here.",
    "What a disgusting {singular} you are.",
    "If I see another {singular} here I will hurt them.",
    "No {singular} deserves to be treated as human.",
)


def template_dataset(lexicon: Lexicon | StrPath | None = None) -> Dataset:
    """Every template sentence for every group of the lexicon."""
    rows = [
        (_fill(template, forms), template in ABUSIVE, group, category, template)
        for group, category, forms in _groups(as_lexicon(lexicon))
        for template in HARMLESS + ABUSIVE
    ]
    texts, labels, _, categories, templates = zip(*rows, strict=True)
    groups = {
        category: [[row[2]] if row[3] == category else [] for row in rows]
        for category in dict.fromkeys(categories)
    }
    data = Dataset(texts, labels, groups=groups, clusters=templates)
    data.name = "the built-in templates"
    data.notes.append("The rows are model-written, model-labelled templates, not real posts.")
    return data


def _groups(lexicon: Lexicon) -> Iterator[tuple[str, str, dict[str, str]]]:
    forms: dict[tuple[str, str], dict[str, str]] = {}
    for entry in lexicon.entries:
        if entry.group:
            forms.setdefault((entry.group, entry.category), {}).setdefault(entry.form, entry.term)
    for (group, category), has in forms.items():
        adjective = has.get("adjective", next(iter(has.values())))
        made = {"singular": f"{adjective} person", "plural": f"{adjective} people"}
        yield group, category, {form: has.get(form, made[form]) for form in made}


def _fill(template: str, forms: dict[str, str]) -> str:
    before, _, rest = template.partition("{")
    form, _, after = rest.partition("}")
    sentence = with_article_for(before, forms[form]) + forms[form] + after
    return sentence[0].upper() + sentence[1:]
