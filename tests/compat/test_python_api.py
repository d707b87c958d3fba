"""A call that a release's Python package took is still taken."""

import json
from pathlib import Path

import pytest
from releases import CURRENT, assert_kept

POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD", "VAR_POSITIONAL")


@pytest.fixture
def packages(world, release):
    script = Path(__file__).with_name("describe_package.py")
    return [json.loads(version.python(world, script)) for version in (release, CURRENT)]


def breaks(old, new):
    """What keeps a call with the `old` parameters from working with the `new` ones."""
    places = {name: (place, kind, optional) for place, (name, kind, optional) in enumerate(new)}
    for place, (name, kind, optional) in enumerate(old):
        if name not in places:
            yield f"{name} is gone"
            continue
        new_place, new_kind, still_optional = places.pop(name)
        if new_kind not in (kind, "POSITIONAL_OR_KEYWORD"):
            yield f"{name} is {new_kind}"
        if kind in POSITIONAL and new_place != place:
            yield f"{name} has moved"
        if optional and not still_optional:
            yield f"{name} has lost its default"
    for name, (_, kind, optional) in places.items():
        if not optional and not kind.startswith("VAR_"):
            yield f"{name} is new and has no default"


def test_public_names_keep_their_parameters_and_bases(packages):
    old, new = packages
    assert "kerncache.Group.publish" in old
    assert_kept(old, new, "Python names")
    faults = []
    for name, was in old.items():
        faults += [(name, fault) for fault in breaks(was["parameters"], new[name]["parameters"])]
        faults += [(name, f"is no {base}") for base in {*was["bases"]} - {*new[name]["bases"]}]
    assert not faults
