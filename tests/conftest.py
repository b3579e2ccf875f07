import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import antecede
from antecede import Corpus

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # sentence-transformers may import ONNX Runtime before we do
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
DEMO = Path(antecede.__file__).parent / "demo"
COMMAND = [sys.executable, "-m", "antecede"]
SPECTER = "sentence-transformers/allenai-specter"


def require(condition, reason):
    """Skip on a developer's machine; CI skips nothing."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def can_run(*command):
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


@pytest.fixture(scope="session")
def shared():
    require(SHARED.is_dir(), "the evaluation data is not beside the checkout, in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The invented records, encoded by the real model. Tests must not change it."""
    corpus = Corpus.open(tmp_path_factory.mktemp("demo") / "corpus", create=True)
    corpus.add(DEMO / "documents.jsonl", citations=DEMO / "citations.csv")
    return corpus


@pytest.fixture
def corpus(tmp_path):
    return Corpus.open(tmp_path / "corpus", create=True)


@pytest.fixture
def cli(monkeypatch, capfd):
    """Runs the command line in this process, and gives its exit status, output and errors."""
    from antecede.cli import main

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["antecede", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        return subprocess.CompletedProcess(arguments, stopped.value.code, *capfd.readouterr())

    return call


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    require(program, "Chromium is not on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def browse(chromium):
    """Opens a report offline. The test fails if the page logs an error or asks for anything but itself."""
    context, faults = chromium.new_context(offline=True, viewport={"width": 1280, "height": 900}), []

    def opened(path):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url != path.as_uri() and faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert faults == []
