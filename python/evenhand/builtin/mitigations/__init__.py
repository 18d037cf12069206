"""The built-in mitigations. Every subspace builder is one too, through `subspace`."""

from evenhand.plugins.hooks import Register, hookimpl

_MITIGATIONS = {
    "none": "auto:Nothing",
    "masking": "inputs:Masking",
    "blind": "inputs:Blind",
    "repair": "rows:Repair",
    "swap": "rows:Swap",
    "reweight": "rows:Reweight",
    "subspace": "subspace:Projection",
    "offset": "offset:Offset",
    "auto": "auto:Auto",
}


@hookimpl
def register_mitigations(register: Register) -> None:
    for name, reference in _MITIGATIONS.items():
        register(name, f"{__name__}.{reference}")
