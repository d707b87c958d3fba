"""The pages of the manual agree with each other and with the source."""

import functools
import re

from harness import BUILD, ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
PRODUCT = ("base", "client", "daemon", "kernel-tools", "legacy", "proto", "runner", "toolchain")
VARIABLE = re.compile(r"\bKERNCACHE_[A-Z0-9_]+")


@functools.cache
def source():
    files = (path for folder in PRODUCT for path in sorted((ROOT / folder).rglob("*")))
    suffixes = (".c", ".h", ".cuh", ".def", ".py", ".pth")
    return "\n".join(path.read_text() for path in files if path.suffix in suffixes)


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


@functools.cache
def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_leads_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\(([^):]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    ]
    assert len(links) > len(PAGES)
    assert [f"{page.name}: {link}" for page, link in links if not resolves(page, link)] == []


def test_every_page_that_the_source_names_exists():
    links = set(re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", source()))
    assert links
    assert [link for link in links if not resolves(ROOT / "README.md", link)] == []


def test_the_page_of_variables_is_what_the_build_makes():
    made = BUILD / "docs/variables.md"
    assert (ROOT / "docs/variables.md").read_text() == made.read_text(), f"copy {made} to docs/"


def listed_variables():
    table = (ROOT / "tools/gendocs/variables.def").read_text()
    return set(re.findall(r"`(\w+)`", " ".join(re.findall(r'(?m)^VARIABLE\("(.*?)"', table))))


def test_the_table_has_exactly_the_variables_of_the_source():
    macros = re.findall(r"(?m)^#\s*(?:define|ifn?def) (\w+)", source())
    from_cmake = {"KERNCACHE_VERSION", "KERNCACHE_PYTHON_PACKAGE"}
    journal_field, scripts_only = "KERNCACHE_RELEASE", "KERNCACHE_TOOLS"
    used = set(VARIABLE.findall(source())) - {*macros, *from_cmake, journal_field}
    assert used | {scripts_only} == set(filter(VARIABLE.match, listed_variables()))


def test_the_table_has_the_variables_of_remote_stores():
    header = (ROOT / "daemon/remote/stores/credentials.h").read_text()
    used = set(re.findall(r'X\((\w+), "', header))
    assert "AWS_PROFILE" in used
    assert {name.lower() for name in used} <= {name.lower() for name in listed_variables()}


def test_the_manual_page_has_every_variable():
    page = (BUILD / "share/man/man1/kerncache.1").read_text()
    heads = " ".join(re.findall(r"(?m)^\.TP\n(.*)", page))
    assert listed_variables() <= set(re.findall(r"\\fB(\w+)", heads))


def first_cells(heading):
    """What is in backticks in the first column of troubleshooting.md's tables with this heading."""
    page = (ROOT / "docs/troubleshooting.md").read_text()
    rows = "".join(re.findall(rf"(?m)^\| {heading} \|.*\n((?:\|.*\n)+)", page))
    return re.findall(r"`(.*?)`", " ".join(re.findall(r"(?m)^\| (.*?) \|", rows)))


def test_troubleshooting_explains_every_reason():
    reasons = re.findall(r'(?m)^REASON\(\w+, "(\w+)"', (ROOT / "proto/reasons.def").read_text())
    assert sorted(first_cells("Reason")) == sorted(reasons) != []


def test_troubleshooting_quotes_real_messages():
    joined = re.sub(r'"\s+f?"', "", source())  # a literal may go on in the next line
    texts = "\n".join(re.findall(r'".*"', joined))
    pieces = re.split(r"\.\.\.|[;:] |\n", "\n".join(first_cells("Message")))
    assert len(pieces) > 20
    assert [piece for piece in pieces if piece.strip(" ,") not in texts] == []
