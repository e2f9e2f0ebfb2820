"""Many files: finding them, sharing them out, and surviving what goes wrong."""

import errno
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from commands import CLEAN, FIXED, HAZARD, JSON, save

ASMLINT = [sys.executable, "-m", "asmlint"]


def rigged(patch):
    """Return a command that runs asmlint, with workers that inherit a change to it."""
    setup = "import multiprocessing, os, sys, time, asmlint, asmlint.cli"
    fork = "multiprocessing.set_start_method('fork')"
    return [sys.executable, "-c", f"{setup}\n{fork}\n{patch}\nsys.exit(asmlint.cli.main())"]


def paths(result):
    return [Path(finding["path"]).as_posix() for finding in json.loads(result.out)]


@pytest.fixture
def many(run):
    names = [f"k{number:03}.s" for number in range(70)]
    for name in names:
        save(name, HAZARD)
    return names


def test_gitignore_is_respected_from_above_and_below(run, monkeypatch):
    Path(".git").mkdir()
    save(".gitignore", "build/\r\n*.gen.s\n!\n")
    save("src/.gitignore", "!wanted.gen.s\n")
    for name in ("build/a.s", "src/a.gen.s", "src/wanted.gen.s", "src/b/c.s", "src/build/d.s"):
        save(name, HAZARD)
    assert paths(run(".", JSON)) == paths(run("src", JSON)) == ["src/wanted.gen.s", "src/b/c.s"]
    assert paths(run("build", "src/a.gen.s", JSON)) == ["build/a.s", "src/a.gen.s"]
    assert len(paths(run(".", JSON, "--no-gitignore"))) == 5


def test_shards_cover_every_file_once(run, many):
    shards = [paths(run(".", JSON, f"--shard={k}/3")) for k in (1, 2, 3)]
    assert sorted(name for shard in shards for name in shard) == many
    assert {len(shard) for shard in shards} == {23, 24}
    assert run(many[0], JSON, "--shard=2/2")[:2] == (0, "[]\n")
    assert [run(".", f"--shard={bad}").status for bad in ("0/3", "4/3", "2")] == [2, 2, 2]


def test_the_output_is_the_same_whatever_the_number_of_jobs(run, many):
    assert run(".", "--jobs=1") == run(".", "--jobs=2") == run(".", "--jobs=5")


def test_a_file_that_kills_its_process_is_named_and_the_others_are_checked(many):
    patch = (
        "real = asmlint.Linter.examine\n"
        "asmlint.Linter.examine = lambda s, t, p: os._exit(9) if p == 'k005.s' else real(s, t, p)"
    )
    done = subprocess.run([*rigged(patch), ".", JSON, "-j2"], capture_output=True, text=True)
    assert done.returncode == 2
    assert [f["path"] for f in json.loads(done.stdout)] == [n for n in many if n != "k005.s"]
    assert done.stderr.count("error") == done.stderr.count("k005.s was not checked") == 1


def assert_all_whole(names):
    assert sorted(os.listdir()) == names
    assert {Path(name).read_text() for name in names} <= {HAZARD, FIXED}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_in_the_middle_of_a_write_leaves_every_file_whole(many, number):
    patch = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"calls, stop = [], lambda: os.kill(os.getpid(), {number})\n"
        "os.fsync = lambda _: calls.append(1) or len(calls) == 3 and stop()"
    )
    done = subprocess.run([*rigged(patch), ".", "--fix", "-j2"], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (130, b"")
    assert_all_whole(many)
    assert [Path(name).read_text() for name in many[:3]] == [FIXED, FIXED, HAZARD]


def test_a_closed_pipe_ends_the_run_quietly(many):
    for name in many:
        save(name, HAZARD + "v_bogus\n")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*ASMLINT, ".", "--fix"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (2, b"")
    assert sorted(os.listdir()) == many
    assert {Path(n).read_text().removesuffix("v_bogus\n") for n in many} == {HAZARD, FIXED}


def test_a_full_disk_leaves_every_file_whole(run, many, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    result = run(".", "--fix", "--exit-zero")
    assert (result.status, result.err.count("No space left")) == (2, len(many))
    assert result.out.count("hazard/lane-access") == len(many)
    assert_all_whole(many)


def test_a_file_that_is_saved_during_its_check_is_not_overwritten(many):
    patch = (
        "real = asmlint.Linter.fix\n"
        "asmlint.Linter.fix = lambda s, t, p, **k: open(p, 'w').write('new') and real(s, t, p, **k)"
    )
    done = subprocess.run([*rigged(patch), many[0], "--fix"], capture_output=True, text=True)
    assert (done.returncode, Path(many[0]).read_text()) == (2, "new")
    assert "changed while it was being checked" in done.stderr


def test_the_report_can_go_to_a_file_but_not_over_a_kernel(run):
    save("k.s", HAZARD)
    result = run("k.s", JSON, "--output-file=out.json", "--exit-zero")
    assert (result.status, result.out, "1 error" in result.err) == (0, "", True)
    assert len(json.loads(Path("out.json").read_text())) == 1
    assert (run("k.s", "-o", "k.s").status, Path("k.s").read_text()) == (2, HAZARD)
    assert "cannot write none/out" in run("k.s", "-o", "none/out").err


def on_a_terminal(command, **environment):
    ours, theirs = pty.openpty()
    plain = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "FORCE_COLOR")}
    subprocess.run(
        command, stdout=theirs, stderr=theirs, env=plain | {"TERM": "xterm"} | environment
    )
    os.close(theirs)
    with open(ours, "rb", buffering=0) as screen:
        return screen.read(4096)


def test_colour_follows_the_terminal_and_no_color(run):
    save("k.s", HAZARD)
    assert b"\x1b[" in on_a_terminal([*ASMLINT, "k.s"])
    assert b"\x1b[" not in on_a_terminal([*ASMLINT, "k.s"], NO_COLOR="1")
    assert "\x1b[" in run("k.s", "--color=always").out


def test_a_long_run_has_a_progress_bar_only_on_a_terminal(run):
    save("a.s", CLEAN)
    save("b.s", CLEAN)
    command = [*rigged("asmlint.cli.terminal._QUIET_SECONDS = 0"), "."]
    assert b"] 1/2 files" in on_a_terminal(command)
    assert subprocess.run(command, capture_output=True).stderr == b"2 files: no findings.\n"
