"""Four small plugins. Each is named by reference, so that it is imported only when it is used."""

from evenhand.plugins import Register, hookimpl

EVENHAND_API = 1


@hookimpl
def register_encoders(register: Register) -> None:
    register("spelling", "evenhand_sample.spelling:Spelling")


@hookimpl
def register_taggers(register: Register) -> None:
    register("colours", "evenhand_sample.colours:Colours")


@hookimpl
def register_subspace_builders(register: Register) -> None:
    register("median", "evenhand_sample.median:Median")


@hookimpl
def register_mitigations(register: Register) -> None:
    register("length", "evenhand_sample.length:Length")
