"""The `hf:` model loader for Evenhand."""

from evenhand.plugins import Classifier, Register, hookimpl

EVENHAND_API = 1


@hookimpl
def register_model_loaders(register: Register) -> None:
    register("hf", load)


def load(reference: str) -> Classifier:
    """`NAME_OR_FOLDER`, or that with `:label=NAME`; several names are parted by commas."""
    from evenhand_hf.classifier import loaded

    name, colon, labels = reference.partition(":label=")
    return loaded(name, tuple(label.strip() for label in labels.split(",")) if colon else ())
