"""stats, show, verify, and other people's text."""

import contextlib
import hashlib
import re
import sqlite3


def test_stats_as_a_table_as_json_and_as_metrics(kc, add):
    assert re.search(r"hit rate +-", kc.cli("stats").stdout)
    for _ in range(3):
        add("a")
    add("t", value="__TIME__[0]")
    stats = kc.stats()
    assert (stats["hit_rate"], stats["uncached"]["time_macro"]) == (0.5, 1)

    table = kc.cli("stats").stdout
    patterns = ["hit rate +50.0%", r"saved +[\d.]+ m?s", "time_macro +1", "max_size +10.0 GiB"]
    cells = [re.search(f"^  {pattern}", table, re.MULTILINE)[0] for pattern in patterns]
    assert len({len(cell) for cell in cells}) == 1
    assert "no_tracing" not in table and "no_tracing" in kc.cli("stats", "--all").stdout

    text = kc.cli("stats", "--prometheus").stdout
    types = dict(re.findall(r"^# TYPE (\w+) (counter|gauge)$", text, re.MULTILINE))
    samples = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    metrics = {name: float(value) for name, value in samples}
    assert len(metrics) == len(samples)
    for name in (name.partition("{")[0] for name in metrics):
        assert (types[name] == "counter") == name.endswith("_total")
    assert metrics["kerncache_hits_total"] == 2
    assert metrics["kerncache_saved_seconds_total"] == stats["saved_ms"] / 1000
    assert metrics["kerncache_store_bytes"] == stats["bytes"]
    assert metrics['kerncache_uncached_total{reason="time_macro"}'] == 1


def test_show_gives_command_inputs_outputs_and_cost(kc, ask, add):
    header = kc.write("../sdk/v.h", "#warning look here\n").resolve()
    module = add("a", f"-I{header.parent}", "-DS=a $b", before="#include <v.h>")
    (entry,) = ask("show", module["key"][:4])
    (command,) = entry["commands"]
    assert command[0] == "/usr/bin/gcc"
    assert {"-DS=a $b", "<work>/out/a.so"} <= set(command)
    (folder,) = re.findall(r"-I(<folder\d>)", " ".join(command))
    digest = hashlib.blake2b(header.read_bytes(), digest_size=32).hexdigest()
    assert {"type": "file", "path": f"{folder}/v.h", "value": digest} in entry["inputs"]
    (output,) = entry["outputs"]
    assert f"{entry['folder']}/{output['name']}" == module["path"]
    assert output["bytes"] == module.path.stat().st_size
    assert entry["cost_ms"] > 0 and "look here" in entry["diagnostics"]

    text = kc.cli("show", "--label", "a.so").stdout
    for part in ("'-DS=a $b'", f"{folder}/v.h", module["path"], "look here", "<folderN> stand for"):
        assert part in text
    assert "${" not in text and "/cc1" not in text
    assert "/cc1" in kc.cli("show", "--all", module["key"]).stdout
    assert "no such entry" in kc.cli("show", "--label", "b.so", status=1).stderr


def test_verify_removes_what_is_damaged_and_nothing_else(kc, ask, add):
    _, altered, missing, record = (add(name) for name in "abcd")
    assert kc.cli("verify").stdout.endswith(": none damaged.\n")
    kc.stop()
    data = altered.path.read_bytes()
    altered.path.unlink()
    altered.path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    missing.path.unlink()
    with contextlib.closing(sqlite3.connect(kc.cache / "private/index.db")) as db, db:
        db.execute("UPDATE entries SET identity = zeroblob(32) WHERE label = 'd.so'")
    kc.start()

    done = kc.cli("verify", missing["key"], status=1)
    assert done.stdout.startswith(f"{missing['key'][:12]}  c.so: c.so is missing\n")
    report = ask("verify", status=1)
    assert report["entries"] == 3
    assert {entry["key"]: entry["damage"] for entry in report["damaged"]} == {
        altered["key"]: "b.so was altered",
        record["key"]: "its record in the index was altered",
    }
    assert [entry["label"] for entry in ask("ls")] == ["a.so"]
    assert kc.stats()["damaged"] == 3
    assert kc.build("b.c").value == 1


def test_no_command_passes_on_a_control_character(kc, ask):
    name = "x\033[2J\n\u009b\u202e\udcffy"
    kc.write("a.c", "int a;\n")
    key = kc.build("--name", name, "a.c", "--", "-DA=\033]0;title\a")["key"]
    gate = kc.gate()
    kc.start_build("--name", name, "--compiler", gate.path, "a.c")
    gate.wait()
    assert ask("ls")[0]["label"] == name.replace("\udcff", "\ufffd") + ".so"

    def check(*command, status=0):
        text = kc.cli(*command, status=status).stdout
        assert r"x\x1b[2J\x0a\xc2\x9b\xe2\x80\xae\xffy.so" in text, command
        assert all(line.isprintable() for line in text.split("\n")), command

    for command in (["ls"], ["show", key], ["why"], ["jobs"], ["top"]):
        check(*command)
    kc.stored()[0].unlink()
    check("verify", status=1)
    assert "\033" not in kc.log.read_text(errors="replace")


def test_the_hit_rate_counts_each_command_once(kc):
    """For another name of the output, the launcher also looks under the key of release 0.1."""
    kc.write("a.c", "int a;")
    for _ in range(4):
        kc.cli("gcc", "-c", "a.c", "-o", "other.o")
    assert {"requests": 4, "hit_rate": 0.75}.items() <= kc.stats().items()
