"""DETR as an object tagger for Evenhand."""

from evenhand.plugins import Register, hookimpl

EVENHAND_API = 1


@hookimpl
def register_taggers(register: Register) -> None:
    register("detr", "evenhand_detr.tagger:detr")
