import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

import antecede
from antecede import Corpus
from antecede.encoder.cache import built_models
from antecede.store import is_cluster

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # sentence-transformers may import ONNX Runtime before we do
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("fuzz", max_examples=20_000, derandomize=False, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
DEMO = Path(antecede.__file__).parent / "demo"
COMMAND = [sys.executable, "-m", "antecede"]
BUILT_MODELS = built_models()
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


def tables_of(corpus, kind):
    if is_cluster(corpus.name):
        return list(corpus.store.client.call("GET", corpus.store.address.index(f"{kind}*/_alias")))
    return list(Path(corpus.name).glob(f"{kind}*"))


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


@pytest.fixture(scope="session")
def shared():
    require(SHARED.is_dir(), "the evaluation data is not beside the checkout, in ../shared")
    return SHARED


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The slowest files begin first, or one core would finish them alone."""
    slowest = ["evaluation", "durability", "ray", "failover", "encoder", "cluster", "indexed_passages", "switch"]
    places = {f"test_{name}": place for place, name in enumerate(slowest)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker
    if marked("both_stores") and "store" in metafunc.fixturenames:
        metafunc.parametrize("store", ["folder"] if marked("folder_only") else ["folder", "cluster"], indirect=True)


@pytest.fixture(scope="module", autouse=True)
def own_passage_cache(tmp_path_factory):
    """Only built models are shared, so no test meets what another test, or an earlier run, has cached."""
    BUILT_MODELS.mkdir(parents=True, exist_ok=True)
    cache = tmp_path_factory.mktemp("cache")
    (cache / BUILT_MODELS.name).symlink_to(BUILT_MODELS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANTECEDE_CACHE", str(cache))
        yield


@pytest.fixture(scope="session")
def node():
    """`host:port` of a real OpenSearch."""
    from clusters import running

    with running(1) as [only]:
        yield only.address


@pytest.fixture(scope="module")
def store(request):
    return getattr(request, "param", "folder")


@pytest.fixture(scope="module")
def place(store, request, tmp_path_factory):
    """Gives locations that are free for a new corpus."""
    if store == "folder":
        yield lambda: tmp_path_factory.mktemp("place") / "corpus"
        return
    from clusters import call

    address, prefix = request.getfixturevalue("node"), uuid.uuid4().hex
    yield lambda: f"opensearch://{address}/{prefix}-{uuid.uuid4().hex[:8]}"
    call(address, "DELETE", f"{prefix}-*")


@pytest.fixture(scope="module")
def demo(demo_folder, store, place):
    """The invented records, encoded by the real model. Tests must not change it."""
    return demo_folder if store == "folder" else demo_folder.copy(place())


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    corpus = Corpus.open(tmp_path_factory.mktemp("demo") / "corpus", create=True)
    corpus.add(DEMO / "documents.jsonl", citations=DEMO / "citations.csv")
    return corpus


@pytest.fixture
def corpus(store, place, tmp_path):
    return Corpus.open(tmp_path / "corpus" if store == "folder" else place(), create=True)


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
