"""Adds up a run of scripts/test: python summary.py FOLDER. Exits with 1 if anything failed.

FOLDER/GROUP/ holds that group's JUnit files, and a file called `failed` if one of its commands did.
With CI=true a skip is a failure, unless it is for want of a GPU.
"""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

NO_GPU = "no GPU"  # how the reasons of tests/gpu/conftest.py start


class Result(NamedTuple):
    verdict: str  # passed, failed or skipped
    name: str
    reason: str = ""


def results_of_case(case: ElementTree.Element) -> Iterator[Result]:
    """A case of CTest's is a whole Criterion program, whose output has a line for each test."""
    name = ".".join(dict.fromkeys(filter(None, (case.get("classname"), case.get("name")))))
    output = case.findtext("system-out", "")
    tests = re.findall(r"^\[(PASS|SKIP)\] (\S+::[^\s:]+):? ?(.*)", output, re.MULTILINE)
    for word, test, rest in tests:
        yield Result("passed", test) if word == "PASS" else Result("skipped", test, rest)
    if case.find("failure") is not None or case.find("error") is not None:
        yield Result("failed", name)
    elif (skipped := case.find("skipped")) is not None:
        reason = skipped.get("message", "")
        if reason == "collection skipped":  # a whole module; pytest puts the cause in the text
            reason = (skipped.text or "").partition("Skipped: ")[2].rstrip("'\")")
        yield Result("skipped", name, reason)
    elif not tests:
        yield Result("passed", name)


def results_of_group(folder: Path) -> list[Result]:
    results: list[Result] = []
    for report in sorted(folder.glob("*.xml")):
        try:
            cases = ElementTree.parse(report).iter("testcase")
        except ElementTree.ParseError:
            results.append(Result("failed", "a runner left no report"))
        else:
            results += [result for case in cases for result in results_of_case(case)]
    if (folder / "failed").exists() and all(result.verdict != "failed" for result in results):
        results.append(Result("failed", "a command outside the tests, such as the build"))
    return results or [Result("failed", "no test ran")]


def main(folder: Path, in_ci: bool) -> int:
    totals: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    for group in sorted(folder.iterdir()):
        for verdict, name, reason in results_of_group(group):
            if verdict == "skipped" and in_ci and not reason.startswith(NO_GPU):
                verdict, name = "failed", f"{name} was skipped, which CI does not allow: {reason}"
            totals[verdict] += 1
            if verdict == "failed":
                print(f"Failed in {group.name}: {name}")
            elif verdict == "skipped":
                reasons[reason or "no reason was given"] += 1
    for reason, count in reasons.most_common():
        print(f"Skipped {count}: {reason}")
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return int(totals["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), os.environ.get("CI") == "true"))
