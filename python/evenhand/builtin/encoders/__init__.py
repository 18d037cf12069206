"""The built-in encoders."""

from evenhand.plugins.hooks import Register, hookimpl


@hookimpl
def register_encoders(register: Register) -> None:
    register("ngrams", f"{__name__}.ngrams:HashedNgrams")
    register("vectors", f"{__name__}.words:PooledWords")
    register("sentence", f"{__name__}.sentence:SentenceEncoder")
