"""The manual's examples run as they stand, on the demo's invented records."""

import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest
from conftest import DEMO
from typer.main import get_command

import antecede
from antecede.cli.commands import app

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = re.compile(r"^    (?:.*\| )?antecede (.*)", re.MULTILINE)
PROGRAMS = re.compile(r"```python\n(.*?)```", re.DOTALL)
# These need a service, a cluster, a GPU, a pipe or minutes, or never end. Other files run their like.
ONLY_PARSED = re.compile(
    r"^(serve|sync|switch)|opensearch:|--ray|cuda|--model|encoder|patstat|ipg24| papers | -$|Client"
)
DRAFT = """# Battery pack

Cells sit in a boiling dielectric liquid.

## Claims

1. A battery pack comprising: cells; and a dielectric liquid that boils on the cells.
2. The pack of claim 1, wherein a condenser lies above the cells.
"""


@pytest.fixture
def desk(demo_folder, tmp_path, monkeypatch):
    """A folder with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo_folder.name, "antecede-demo")
    shutil.copytree(DEMO, "downloads")
    pairs = pl.read_csv(DEMO / "citations.csv").head(5)
    pairs.write_csv("pairs.csv")
    pairs.write_parquet("pairs.parquet")
    files = dict.fromkeys(("draft.md", "product.md"), DRAFT) | {"ids.txt": "ZZ1000101A1\nZZ1000102A1\n"}
    files |= dict.fromkeys(("queries.csv", "texts.csv", "mine.csv"), "id,text\nq1,ice on a blade\n")
    for name, content in (files | {"mine.qrels": "q1 0 ZZ1000202A1 1\n"}).items():
        Path(name).write_text(content)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if COMMANDS.search(page.read_text())], ids=lambda page: page.stem
)
def test_commands(page, desk, cli):
    for line in COMMANDS.findall(page.read_text()):
        name, *words = shlex.split(line.replace("CORPUS", "antecede-demo"), comments=True)
        if ONLY_PARSED.search(line):
            assert get_command(app).commands[name].make_context(name, words).params
        else:
            done = cli(name, *words)
            assert done.returncode == 0, (line, done.stderr)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if PROGRAMS.search(page.read_text())], ids=lambda page: page.stem
)
def test_programs(page, desk):
    for program in PROGRAMS.findall(page.read_text()):
        code, names = compile(program, page.name, "exec"), {}
        if not ONLY_PARSED.search(program):
            exec(code, names)
            assert names.keys() - {"__builtins__"}


def test_every_name_and_link_in_the_manual_exists():
    for page in PAGES:
        text = page.read_text()
        for name in re.findall(r"(?<![\w./-])antecede\.(?!json|csv)(\w+)(?![\w.])", text):
            assert (ROOT / "src" / "antecede" / name).is_dir() or getattr(antecede, name)
        for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / (file or page.name)
            assert target.exists(), (page.name, file)
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if heading else ()
            slugs = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert not heading or heading in slugs, (page.name, file, heading)


@pytest.mark.parametrize("command", [command.name for command in app.registered_commands])
def test_every_command_and_option_is_documented(cli, command):
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    options = set(re.findall(r"--[a-z-]+", cli(command, "--help").stdout)) - {"--help"}
    assert f"antecede {command}" in manual
    assert [option for option in options if option not in manual] == []
