"""Short ways to fill a cache and to read the commands' JSON."""

import json

import pytest
from harness import returning


@pytest.fixture
def ask(world):
    """Runs a command with --json, and gives what it printed."""
    return lambda *arguments, **options: json.loads(
        world.cli(*arguments, "--json", **options).stdout
    )


@pytest.fixture
def add(world):
    """Builds NAME.c, which returns the value."""

    def build(name, *flags, value=1, before="", **options):
        world.write(f"{name}.c", returning(value, before))
        return world.build(f"{name}.c", "--", *flags, **options)

    return build
