import json
import os
import shutil
import subprocess
import sys
from importlib import import_module
from types import SimpleNamespace

import pytest

from tests.samples import ROOT, grammar_text, write_sentences
from wordclust.cli.main import run


def missing(what):
    """CI installs everything, so there a missing tool is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def text():
    return grammar_text(600)


@pytest.fixture
def files(text):
    """train.txt, valid.txt and test.txt in the working folder."""
    write_sentences("train.txt", text)
    write_sentences("valid.txt", grammar_text(80, seed=1))
    write_sentences("test.txt", grammar_text(80, seed=2))


@pytest.fixture
def cli(capsys):
    """Runs a command in this process. `cli.json` parses its output, and `cli.error` expects a clear error."""

    def call(*argv, status=0):
        capsys.readouterr()
        words = [str(word) for word in (argv[0].split() if len(argv) == 1 else argv)]
        found, (out, err) = run(words), capsys.readouterr()
        assert found == status, err
        return SimpleNamespace(out=out, err=err)

    def error(*argv):
        before = set(os.listdir())  # noqa: PTH208
        result = call(*argv, status=2)
        assert result.out == ""
        assert result.err.count("wordclust: error: ") == 1
        assert set(os.listdir()) - before <= {"results", "out"}  # noqa: PTH208
        return result.err.splitlines()[-1]

    call.json = lambda line: json.loads(call(f"{line} --json").out)
    call.error = error
    return call


@pytest.fixture
def spawn():
    """Starts a command in a process of its own."""
    started = []

    def start(line, environment=(), **options):
        environment = {**os.environ, "PYTHONPATH": str(ROOT), **dict(environment)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        words = line.split() if isinstance(line, str) else line
        started.append(subprocess.Popen([sys.executable, "-m", "wordclust", *words], env=environment, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def kenlm():
    try:
        return import_module("kenlm")
    except ImportError:
        return missing("needs the kenlm module, which a C++ compiler builds: pip install '.[kenlm]'")


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        missing("needs chromium on PATH, to test the pages in a real browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
