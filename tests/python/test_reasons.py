"""Named fields, the lines of KERNCACHE_VERBOSE, and what the report says of Python's requests."""

import json

import pytest

pytestmark = pytest.mark.usefixtures("triton")


@pytest.fixture
def compile_on(python, kc):
    """Compiles the kernel `fill` with the daemon of `kc`, and gives the job's standard error."""

    def run(arguments="", **variables):
        text = f"from small_kernels import *; compile_fill({arguments})"
        process = python(
            text, KERNCACHE_SOCKET=kc.socket, KERNCACHE_NODE_DIR=kc.node_dir, **variables
        )
        process.finish()
        return process.errors

    return run


def last_cause(kc, label):
    return json.loads(kc.cli("why", "--json", label).stdout)[-1]["cause"]


def triton_totals(kc):
    (totals,) = (each for each in kc.report()["compilers"] if each["name"] == "triton")
    return totals


def test_why_ls_and_show_name_the_fields_of_a_triton_kernel(kc, compile_on):
    compile_on("num_warps=8")
    compile_on("num_warps=4")
    assert last_cause(kc, "fill") == "num_warps 4, not 8"
    compile_on("32, num_warps=4")
    assert last_cause(kc, "fill") == "BLOCK 32, not 16"
    rows = kc.cli("ls", "--label", "fill").stdout.splitlines()[1:]
    assert sorted(row.partition("fill  ")[2].strip() for row in rows) == [
        "BLOCK=16 num_warps=4",
        "BLOCK=16 num_warps=8",
        "BLOCK=32 num_warps=4",
    ]
    assert "target: cuda:" in kc.cli("show", "--label", "fill").stdout
    assert "--version" not in kc.cli("why").stdout


def test_verbose_and_the_report_tell_a_saving_from_tritons_own_hit(kc, compile_on, tmp_path):
    def outcome(folder, **variables):
        errors = compile_on(KERNCACHE_VERBOSE=1, TRITON_CACHE_DIR=tmp_path / folder, **variables)
        (line,) = (
            line for line in errors.splitlines() if line.startswith("kerncache: triton fill")
        )
        totals = triton_totals(kc)
        assert totals["requests"] == 1
        return line.split(": ")[2], totals["hits"], totals["builds"], totals["saved_ms"] > 0

    assert outcome("a") == ("built", 0, 1, False)
    assert outcome("b") == ("hit", 1, 0, True)
    assert outcome("b") == ("hit", 1, 0, False)
    assert outcome("b", TRITON_ALWAYS_COMPILE=1)[0] == "run unchanged"
    assert triton_totals(kc)["uncached"] == 1
    assert "kerncache: " not in compile_on()


def test_fields_are_computed_only_at_a_miss_and_cannot_fail_a_request(kc, python):
    text = """
        import kerncache

        def fields():
            print("computed")
            yield "size", os.environ["SIZE"]
            yield "source", kerncache.Digest("text")
            raise ValueError

        import os
        kerncache.get_or_produce("mine", os.environ["SIZE"], lambda: {"f": b""}, fields=fields)
    """
    said = [python(text, KERNCACHE_SOCKET=kc.socket, SIZE=size).finish() for size in (1, 1, "2\n")]
    assert said == [["computed"], [], ["computed"]]
    assert last_cause(kc, "mine") == r"size 2\x0a, not 1"


def test_fields_travel_in_a_bundle(kc, compile_on, own_daemon):
    compile_on("num_warps=8")
    kc.cli("export", "all")
    other = own_daemon()
    other.cli("import", kc.dir / "all")
    (entry,) = json.loads(other.cli("ls", "--json", "--label", "fill").stdout)
    assert entry["fields"]["num_warps"] == "8"
