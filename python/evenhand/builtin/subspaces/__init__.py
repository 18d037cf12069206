"""The built-in subspace builders."""

from evenhand.plugins.hooks import Register, hookimpl

_BUILDERS = {
    "ridge": "oblique:Ridge",
    "josec": "paper:Josec",
    "sequential": "paper:Sequential",
    "intersectional": "paper:Intersectional",
    "sum": "paper:Sum",
    "mean": "paper:Mean",
    "union": "paper:Union",
    "leace": "oblique:Leace",
    "control-random": "controls:RandomDirection",
    "control-mean": "controls:MeanDirection",
}


@hookimpl
def register_subspace_builders(register: Register) -> None:
    for name, reference in _BUILDERS.items():
        register(name, f"{__name__}.{reference}")
