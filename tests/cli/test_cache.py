"""The cache of results gives what a fresh check would, and is used only while that holds."""

import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from builds import assembled, kernel, linked
from commands import BARE_HAZARD, CLEAN, FIXED, HAZARD, HEADER, JSON, save

from asmlint.cli import built, cache, jobs
from asmlint.output.formats import FORMATS


@pytest.fixture
def checks(monkeypatch, tmp_path):
    """Turn the cache on, and list the files that are really checked."""
    monkeypatch.delenv("ASMLINT_NO_CACHE")
    monkeypatch.setenv("ASMLINT_CACHE_DIR", str(tmp_path / "cache"))
    seen, examine, open_built = [], jobs._examine, built.BuiltRun.jobs

    def noting(job, source):
        seen.append(job.name)
        return examine(job, source)

    def noting_built(self):
        seen.append(self.job.name)
        return open_built(self)

    monkeypatch.setattr(jobs, "_examine", noting)
    monkeypatch.setattr(built.BuiltRun, "jobs", noting_built)
    return seen


def entries():
    return sorted(Path("cache").glob("*.result"))


@pytest.mark.parametrize("flag", [*(f"--output-format={name}" for name in FORMATS), "--statistics"])
def test_a_second_run_checks_only_what_changed_and_prints_the_same(run, checks, flag):
    names = save("a.s", HAZARD), save("b.s", CLEAN), save("c.s", HAZARD.encode() + b"; \xff\n")
    assert run("-j1", flag, *names) == run("-j1", flag, *names)
    save("b.s", HAZARD)
    result = run("-j1", flag, *names)
    assert checks == [*names, "b.s"]
    assert result == run("-j1", "--no-cache", flag, *names)


@pytest.mark.parametrize(
    "flags", [["--ignore=hazard"], ["--target=gfx1100"], ["--fail-on=hint"], ["--color=always"]]
)
def test_other_options_have_another_entry(run, checks, flags):
    run(save("a.s", HAZARD))
    assert run("a.s", *flags) == run("a.s", "--no-cache", *flags)
    assert len(entries()) == 2


def test_the_configuration_and_the_baseline_count(run, checks):
    assert run(save("a.s", HAZARD)).status == 1
    save("asmlint.toml", 'ignore = ["hazard"]\n')
    assert run("a.s").status == 0
    os.remove("asmlint.toml")
    for _ in range(2):
        Path("base.json").unlink(missing_ok=True)
        run("a.s", "--write-baseline=base.json")
        assert run("a.s", "--baseline=base.json").status == 0
    assert run("a.s").status == 1


def test_an_include_that_changes_appears_or_goes(run, checks):
    save("a.s", f'{HEADER}.include "body.inc"\ns_endpgm\n')

    def codes():
        return run(JSON, "-I", "first", "-I", "second", "a.s").codes

    assert codes() == ["syntax/include"]
    save("second/body.inc", "s_nop 0\n")
    assert codes() == codes() == []
    save("second/body.inc", BARE_HAZARD)
    assert len(codes()) == 1
    save("first/body.inc", "s_nop 0\n")
    assert codes() == []
    os.remove("first/body.inc")
    assert len(codes()) == 1
    assert len(checks) == 5


def test_another_version_of_asmlint_has_another_entry(run, checks, monkeypatch, tmp_path):
    run(save("a.s", HAZARD))
    monkeypatch.setattr(cache, "_files_in", lambda _: [save(tmp_path / "new.py", "")])
    run("a.s")
    assert len(checks) == 2


def test_a_file_that_changes_while_it_is_checked_is_not_kept(run, checks, monkeypatch):
    examine = jobs._examine
    monkeypatch.setattr(jobs, "_examine", lambda *job: save("a.s", CLEAN) and examine(*job))
    run(save("a.s", HAZARD))
    assert entries() == []


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:-9], lambda data: data[:40] + b"?" + data[41:]]
)
def test_a_damaged_entry_is_ignored_and_replaced(run, checks, damage):
    first = run(save("a.s", HAZARD))
    entries()[0].write_bytes(damage(entries()[0].read_bytes()))
    assert run("a.s") == run("a.s") == first
    assert len(checks) == 2


@pytest.mark.parametrize(
    ("old", "new"), [(b'"failing": 1', b'"failing": 0'), (b"false]", b"false, 1]"), (b"{}", b"7")]
)
def test_an_entry_that_unpacks_to_something_else_is_ignored(run, checks, old, new):
    first = run(save("a.s", HAZARD))
    data = entries()[0].read_bytes()
    start = data.rindex(zlib.compress(b"", 1)[:2], 0, 34)
    plain = zlib.decompress(data[start:]).replace(b'"failing": true', b'"failing": 1')
    entries()[0].write_bytes(data[:start] + zlib.compress(plain.replace(old, new)))
    assert run("a.s") == first
    assert len(checks) == 2


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_in_place_of_an_entry_is_not_waited_for(run, checks):
    first = run(save("a.s", HAZARD))
    [entry] = entries()
    entry.unlink()
    os.mkfifo(entry)
    command = [sys.executable, "-m", "asmlint", "a.s"]
    assert subprocess.run(command, capture_output=True, text=True, timeout=20).stdout == first.out


def test_an_entry_under_the_wrong_name_is_ignored(run, checks):
    run(save("a.s", CLEAN))
    [clean] = entries()
    run(save("a.s", HAZARD))
    shutil.copy(clean, *set(entries()) - {clean})
    assert run("a.s").status == 1


def test_a_folder_that_cannot_be_written_does_no_harm(run, checks):
    name = save("a.s", HAZARD)
    assert run(name, "--cache-dir", save("file", "")) == run(name, "--no-cache")


def test_what_is_never_kept(run, checks):
    run("-", stdin=HAZARD.encode())
    run("--no-cache", save("a.s", HAZARD))
    run("--diff", "a.s")
    run(save("b.S", f"#define N 0\n{HEADER}s_nop N\n"))
    assert entries() == []
    run("a.s")
    run("--fix", "a.s")
    assert Path("a.s").read_text() == FIXED


def test_old_entries_go_and_other_files_stay(run, checks):
    run(save("a.s", HAZARD))
    for path in (*entries(), "cache/pruned", save("cache/notes.result", "")):
        os.utime(path, (0, 0))
    run(save("a.s", CLEAN))
    assert len(entries()) == 2 and Path("cache/notes.result").exists()


def test_a_built_file(run, checks, llvm, tmp_path):
    name = save("k.co", linked(tmp_path, assembled(kernel(BARE_HAZARD))))
    first = run("-j1", name)
    assert first.status == 1 and run("-j1", name) == first
    assert checks == [name]


def test_runs_at_the_same_time(run, checks):
    names = [save(f"k{number}.s", HAZARD) for number in range(20)]
    command = [sys.executable, "-m", "asmlint", "-j1", JSON, *names]
    started = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert {one.communicate()[0] for one in started} == {run("-j1", JSON, *names).out}
    assert checks == [] and len(entries()) == len(names)
