"""The pre-commit hooks, the GitHub action and the examples for CI, run as their users run them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from test_packaging import ENVIRONMENT, ROOT, copy_of_the_checkout

BAD = "; asmlint: target=gfx942\nv_rcp_f32 v1, v0\nv_mov_b32 v2, v1\n"
GOOD = BAD.replace("v_mov", "s_nop 0\nv_mov")
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
SCRIPTS = Path(sys.executable).parent
ISOLATED = {
    **{name: value for name, value in ENVIRONMENT.items() if not name.startswith(("CI_", "SKIP"))},
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}

pytestmark = pytest.mark.skipif(
    os.name == "nt" or not shutil.which("git"), reason="needs git and a POSIX shell"
)


def run(*command, cwd, status=0, **variables):
    done = subprocess.run(
        command,
        cwd=cwd,
        env=ISOLATED | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


@pytest.mark.parametrize(
    ("schema", "path"),
    [
        ("github-actions", "action.yml"),
        ("github-workflows", "examples/github-workflow.yml"),
        ("gitlab-ci", "examples/gitlab-ci.yml"),
    ],
)
def test_a_recipe_fits_its_schema(schema, path):
    checker = (sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}")
    assert "ok" in run(*checker, path, cwd=ROOT)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree."""
    copy = copy_of_the_checkout(tmp_path_factory.mktemp("published"))
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", copy)
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "commit", "-m", "Copy", cwd=copy)
    run("git", "tag", "v0", cwd=copy)
    return copy


@pytest.fixture
def hooked(source, tmp_path):
    """Install a hook in a new repository. Return a function that commits files there."""
    home = source.parent / "pre-commit"  # shared, so that asmlint is installed once

    def install(hook):
        config = {"repos": [{"repo": source.as_uri(), "rev": "v0", "hooks": [{"id": hook}]}]}
        (tmp_path / ".pre-commit-config.yaml").write_text(yaml.safe_dump(config))
        run("git", "init", cwd=tmp_path)
        run(sys.executable, "-m", "pre_commit", "install", cwd=tmp_path, PRE_COMMIT_HOME=home)
        return commit

    def commit(files, status):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        run("git", "add", ".", cwd=tmp_path)
        return run("git", "commit", "-m", "Add", cwd=tmp_path, status=status, PRE_COMMIT_HOME=home)

    return install


def test_the_hook_stops_a_bad_kernel_and_passes_its_twin(hooked, tmp_path):
    commit = hooked("asmlint")
    names = ["a.s", "b.S", "c d.asm", "e.amdgcn"]
    said = commit({**dict.fromkeys(names, BAD), "notes.txt": BAD}, status=1)
    assert all(f"{name}:3:15: error[hazard/trans-result]" in said for name in names)
    assert "notes.txt" not in said
    assert run("git", "rev-list", "--all", cwd=tmp_path) == ""
    assert "Passed" in commit(dict.fromkeys(names, GOOD), status=0)


def test_the_hook_keeps_to_the_configuration(hooked):
    commit = hooked("asmlint")
    assert "Passed" in commit({"asmlint.toml": 'exclude = ["old.s"]\n', "old.s": BAD}, status=0)


def test_the_fixing_hook_repairs_a_kernel_for_the_next_commit(hooked, tmp_path):
    commit = hooked("asmlint-fix")
    assert "files were modified by this hook" in commit({"k.s": BAD}, status=1)
    assert (tmp_path / "k.s").read_text() == GOOD
    assert "Passed" in commit({}, status=0)


def run_step(step, inputs, **others):
    """Run a step of the action with the shell and the variables that GitHub gives it."""
    given = {name: one["default"] for name, one in ACTION["inputs"].items()} | inputs
    values = {f"${{{{ inputs.{name} }}}}": value for name, value in given.items()}
    variables = {name: values[expression] for name, expression in step["env"].items()}
    shell = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")
    return run(*shell, step["run"], **variables, **others)


@pytest.fixture(scope="module")
def runner_temp(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runner temp")
    places = {"cwd": folder, "RUNNER_TEMP": folder, "GITHUB_ACTION_PATH": source}
    run_step(ACTION["runs"]["steps"][0], {"python": sys.executable}, **places)
    return folder


@pytest.fixture
def action(runner_temp, tmp_path):
    (tmp_path / "bad one.s").write_text(BAD)
    (tmp_path / "good.s").write_text(GOOD)
    places = {"cwd": tmp_path, "RUNNER_TEMP": runner_temp, "GITHUB_WORKSPACE": tmp_path}
    step = ACTION["runs"]["steps"][1]
    return lambda inputs, status: run_step(step, inputs, status=status, **places)


def test_every_input_reaches_the_action_through_a_variable():
    steps = ACTION["runs"]["steps"]
    assert not any("${{" in step["run"] for step in steps)
    passed = {expression for step in steps for expression in step["env"].values()}
    assert passed == {f"${{{{ inputs.{name} }}}}" for name in ACTION["inputs"]}


def test_the_action_annotates_and_fails(action):
    assert "::error title=asmlint (hazard/trans-result),file=bad one.s,line=3," in action({}, 1)
    assert "::" not in action({"paths": "good.s"}, 0)
    assert "2 files" in action({"paths": "good.s\n\nbad one.s\n"}, 1)
    assert "bad one.s:3:15: error[" in action({"annotations": "false"}, 1)


@pytest.mark.parametrize("annotations", ["true", "false"])
def test_the_action_writes_sarif_and_still_fails(action, annotations, tmp_path):
    said = action({"sarif-file": "new folder/a.sarif", "annotations": annotations}, 1)
    [log] = json.loads((tmp_path / "new folder/a.sarif").read_text())["runs"]
    assert [result["ruleId"] for result in log["results"]] == ["hazard/trans-result"]
    assert ("::error" in said) == (annotations == "true")


def test_the_action_passes_its_inputs_on(action, tmp_path):
    (tmp_path / "lax one.toml").write_text('ignore = ["hazard"]\n')
    run(SCRIPTS / "asmlint", "--write-baseline=known", ".", cwd=tmp_path)
    for inputs in (
        {"target": "gfx90a"},
        {"config": "lax one.toml"},
        {"baseline": "known"},
        {"args": "--jobs 1\n--ignore hazard"},
    ):
        assert "::" not in action(inputs, 0)
    (tmp_path / "empty.s").touch()
    assert "::warning" in action({"paths": "empty.s", "fail-on": "error"}, 0)
    shards = [action({"shard": f"{k}/2", "args": "--exit-zero"}, 0) for k in (1, 2)]
    assert "".join(shards).count("::error") == "".join(shards).count("::warning") == 1


@pytest.mark.parametrize("name", ["paths", "target", "args", "annotations"])
def test_a_bad_input_fails_the_action_and_is_not_run(action, name, tmp_path):
    assert "error" in action({name: '"; touch ran; $(touch ran) *.s'}, 2)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("nodes", [{}, {"CI_NODE_INDEX": 1, "CI_NODE_TOTAL": 1}])
def test_the_gitlab_job_fails_and_leaves_its_report(nodes, runner_temp, tmp_path):
    job = yaml.safe_load((ROOT / "examples" / "gitlab-ci.yml").read_text())["asmlint"]
    (tmp_path / "k.s").write_text(BAD)
    path = f"{runner_temp / 'asmlint' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    variables = {"PATH": path, "CI_PROJECT_DIR": tmp_path, **nodes}
    run("sh", "-c", job["script"][-1], cwd=tmp_path, status=1, **variables)
    [entry] = json.loads((tmp_path / job["artifacts"]["reports"]["codequality"]).read_text())
    assert (entry["check_name"], entry["location"]["path"]) == ("hazard/trans-result", "k.s")
