"""Which outputs of a classification head mean that a text should be flagged."""

from collections.abc import Sequence

from evenhand import InputError

# Plain names for abuse, in the order in which a multi-label head's are preferred.
_ABUSE = (
    *("toxic", "toxicity", "hate", "hateful", "hate speech", "offensive", "abusive", "sexist"),
    *("misogynous", "unsafe", "nsfw"),
)


def _plain(label: str) -> str:
    return label.strip().casefold().replace("_", " ").replace("-", " ")


def chosen_outputs(labels: Sequence[str], wanted: Sequence[str], *, independent: bool) -> list[int]:
    """The places of the `wanted` labels; with none wanted, that of the obvious one."""
    plain = [_plain(label) for label in labels]
    listed = f"Its labels: {', '.join(map(repr, labels))}. Add :label=NAME to the reference."
    for label in wanted:
        if _plain(label) not in plain:
            raise InputError(f"The model has no label {label!r}. {listed}")
    if wanted:
        return sorted({plain.index(_plain(label)) for label in wanted})
    if len(labels) == 1:
        return [0]
    if plain in (["label 0", "label 1"], ["0", "1"]) and not independent:
        return [1]
    obvious = [plain.index(name) for name in _ABUSE if name in plain]
    # Under a softmax over more classes, abuse may be shared out among several.
    if obvious and (independent or (len(labels) == 2 and len(obvious) == 1)):
        return obvious[:1]
    raise InputError(f"Cannot tell which of the model's labels is the one to flag. {listed}")
