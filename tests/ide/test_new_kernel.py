"""The kernel that a new file starts from is right for every target."""

import numpy as np
import pytest
from snippets import llvm_mc

import asmlint
from asmlint.ide.new_kernel import name_for, new_kernel
from asmlint.isa.semantics.table import EMULATED
from asmlint.isa.subtargets import SUBTARGETS, USUAL, Target


@pytest.mark.parametrize("target", SUBTARGETS)
def test_it_assembles_and_has_no_finding(llvm, target):
    text = new_kernel(Target(target), "k")
    assembled = llvm_mc(text, target, "-filetype=obj", "-o", "-")
    assert (assembled.returncode, assembled.stderr) == (0, b"")
    assert asmlint.check(text, pedantic=True) == []


@pytest.mark.parametrize("target", [name for name in USUAL if name in EMULATED])
def test_it_does_what_its_comment_says(target):
    out = np.zeros(512, np.uint32)
    result = asmlint.run(new_kernel(Target(target), "k"), 2, [out])
    assert (result.completed, result.findings, out.tolist()) == (True, [], list(range(512)))


@pytest.mark.parametrize(
    ("path", "name"), [("/a/gemm-2.v1.s", "gemm_2"), ("/v0.s", "kernel"), ("/2d.s", "kernel")]
)
def test_it_is_named_after_its_file_if_it_can_be(path, name):
    assert name_for(path) == name
