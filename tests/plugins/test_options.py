from collections.abc import Sequence

import pytest

from evenhand import InputError
from evenhand.plugins.options import bind_options, parse_spec


def factory(terms: Sequence[str] = (), k: int | None = None, on: bool = True, rate=0.5):
    pass


def bound(spec):
    name, typed = parse_spec(spec)
    return bind_options(name, factory, typed, {})


@pytest.mark.parametrize(
    ("spec", "options"),
    [
        ("x", {}),
        ("x:a,b", {"terms": ("a", "b")}),
        ("x:terms=a, b,k=3", {"terms": ("a", "b"), "k": 3}),
        ("x:on=No,rate=1e-2", {"on": False, "rate": 0.01}),
        ("x:terms=tag:person", {"terms": ("tag:person",)}),
    ],
)
def test_options_take_the_types_of_their_parameters(spec, options):
    assert bound(spec) == options


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("x:k=1.5", "not a valid k"),
        ("x:on=maybe", "not a valid on"),
        ("x:rate=nan", "not a valid rate"),
        ("x:kk=1", "Its options: 'terms', 'k', 'on', 'rate'"),
        ("x:terms=a,terms=b", "terms twice"),
    ],
)
def test_a_bad_option_is_named(spec, cause):
    with pytest.raises(InputError, match=cause):
        bound(spec)
