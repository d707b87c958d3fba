"""What the tests of each kind of remote store ask of a node."""

import json
from typing import Any

from harness import Module, World, returning

LARGE = "const char table[9 << 20] = {1, [5 << 20] = 2, [(9 << 20) - 1] = 3};"
PATIENT = ("--remote-timeout", "1min")


def build(node: World, value: int = 1, before: str = "", **options: Any) -> Module:
    module = node.build("-", input=returning(value, before), **options)
    assert module.value == value
    return module


def publish(node: World, value: int = 1, before: str = "") -> Module:
    uploads = node.stats()["remote_uploads"]
    module = build(node, value, before)
    node.wait_stats(remote_uploads=uploads + 1)
    return module


def store_findings(node: World) -> list[dict[str, Any]]:
    """What `doctor` says of the stores. With an empty PATH, it has no compilers to try."""
    findings = json.loads(node.cli("doctor", "--json", status=None, env={"PATH": ""}).stdout)
    return [finding for finding in findings if finding["check"] == "remote store"]
