"""A text's report, in each format."""

import json

import pytest
from commands import JSON, save


@pytest.fixture
def report(run):
    return lambda text, *flags: json.loads(run("report", save("k.s", text), JSON, *flags).out)


@pytest.fixture
def kernel(report):
    return lambda text, *flags: report(text, *flags)["kernels"][0]


@pytest.fixture
def page(run):
    return lambda text, *flags: run("report", save("k.s", text), "--output-format=html", *flags).out


@pytest.fixture
def printed(run):
    """The text report, on one line."""
    return lambda text, *flags: " ".join(run("report", save("k.s", text), *flags).out.split())
