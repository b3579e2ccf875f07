import ast
import io
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
from conftest import DEMO, SPECTER, run

import antecede
from antecede import Document

ROOT = Path(__file__).resolve().parents[1]
HIT_FIELDS = [
    "rank",
    "id",
    "score",
    "title",
    "kind",
    "publication_date",
    "family_id",
    "timing",
    "url",
    "reasons",
]


def test_the_demo_runs_twice_and_its_suggestions_work(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    done = run("demo")
    assert done.returncode == 0
    assert "all of them invented" in done.stdout
    assert re.search(r"^1 +ZZ1000108A1", done.stdout, re.MULTILINE)
    assert cli("demo").returncode == 0
    suggestions = [shlex.split(line) for line in done.stdout.partition("Try next:\n")[2].splitlines()]
    on_demo = [words[words.index("antecede-demo") - 1 :] for words in suggestions if "antecede-demo" in words]
    assert [cli(*words).returncode for words in on_demo] == [0, 0, 0]


def test_the_command_line_and_python_agree_in_every_format(demo, cli, tmp_path):
    expected = demo.search("ice on a blade", before="2020", kind=["patent", "paper"], top=4)
    arguments = [
        "search",
        demo.name,
        "ice on a blade",
        "--before",
        "2020",
        "--kind",
        "patent",
        "--kind",
        "paper",
        "--top",
        "4",
    ]
    done = cli(*arguments, "--format", "json")
    records = json.loads(done.stdout)
    assert list(records[0])[:10] == HIT_FIELDS
    assert records == json.loads(expected.write_json())
    assert "2020-01-01" in done.stderr
    assert [json.loads(line) for line in cli(*arguments, "--format", "jsonl").stdout.splitlines()] == records
    assert pl.read_csv(io.StringIO(cli(*arguments, "--format", "csv").stdout))["id"].equals(expected["id"])
    assert cli(*arguments, "-o", tmp_path / "hits.parquet").stdout == ""
    assert pl.read_parquet(tmp_path / "hits.parquet").equals(expected)


def test_batch_file_and_encode(demo, cli, tmp_path):
    (tmp_path / "queries.csv").write_text("id,text\nq1,ice on a blade\nq2,insulin pump\n")
    (tmp_path / "draft.md").write_text("insulin pump")
    batch = json.loads(
        cli("search", demo.name, "--batch", tmp_path / "queries.csv", "--top", 2, "--format", "json").stdout
    )
    draft = json.loads(cli("search", demo.name, "--file", tmp_path / "draft.md", "--top", 2, "--format", "json").stdout)
    assert [hit.pop("query") for hit in batch] == ["q1", "q1", "q2", "q2"]
    assert batch[2:] == draft
    assert "Query q2" in cli("search", demo.name, "--batch", tmp_path / "queries.csv").stdout
    assert cli("encode", tmp_path / "queries.csv", "-o", tmp_path / "vectors.parquet").returncode == 0
    assert pl.read_parquet(tmp_path / "vectors.parquet").equals(antecede.encode(tmp_path / "queries.csv"))


def test_info_show_check_evaluate(demo, cli):
    facts = json.loads(cli("info", demo.name, "--format", "json").stdout)
    assert (facts["documents"], facts["citations"], facts["vectors"]) == (100, 232, 100)
    [shown] = json.loads(cli("show", demo.name, "zz 1000120 a1", "--format", "json").stdout)
    assert (shown["id"], shown["priority_date"]) == ("ZZ1000120A1", "2019-03-14")
    assert {"cited": "ZZ1000108A1", "category": "X", "cited_by": "examiner"} in shown["citations"]
    assert cli("check", demo.name).stdout == "ok\n"
    assert re.search(r"learned +0\.\d{3}", cli("evaluate", demo.name, "--protocol", "cutoff").stdout)


def test_no_match_is_success_and_says_so(demo, cli):
    done = cli("search", demo.name, "pump", "--owner", "nobody", "--format", "json")
    assert (done.returncode, json.loads(done.stdout)) == (0, [])
    assert "No document matches" in done.stderr


def test_a_rejected_row_costs_only_itself_and_shows_in_the_status(corpus, cli, tmp_path):
    (tmp_path / "some.csv").write_text("id,title,publication_date\na,Pump,2020-01-02\nb,Lamp,soon\n")
    done = cli("add", corpus.name, tmp_path / "some.csv", "--defer-vectors")
    assert done.returncode == 1
    assert "1 added" in done.stdout and "soon" in done.stderr
    assert corpus.info()["documents"] == 1


def test_markup_and_escapes_in_a_title_stay_text(corpus, cli):
    corpus.add(Document("[red]a", "Pump [/bold] :smile: \x1b[2J", url="javascript:x\x1b\\"), defer_vectors=True)
    for arguments in (["search", corpus.name, "pump"], ["show", corpus.name, "[red]a"]):
        printed = cli(*arguments).stdout
        assert "[red]a" in printed and "Pump [/bold] :smile:" in printed and "\x1b" not in printed


def test_each_failure_is_one_line_and_changes_nothing(demo, corpus, cli, tmp_path):
    corpus.add(Document("a", "Pump"), defer_vectors=True)
    corpus.remove("a")
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers" / "thesis.txt").write_text("mine")
    (tmp_path / "noid.csv").write_text("title,abstract\nPump,Moves water\n")
    records, absent = DEMO / "documents.jsonl", tmp_path / "absent"
    failures = [
        (["search", demo.name, ""], "query is empty"),
        (["search", demo.name, "--like", "US1"], "unknown id 'US1'"),
        (["search", demo.name, "pump", "-o", tmp_path / "hits.docx"], "names no format"),
        (["search", demo.name, "--file", absent], "absent"),
        (["show", demo.name, "x'\n\udcff"], "unknown id"),
        (["remove", demo.name, "ZZ1000120A1", "nothing"], "unknown id 'nothing'"),
        (["search", absent, "pump"], "no corpus at"),
        (["remove", absent, "a"], "no corpus at"),
        (["add", absent], "no corpus at"),
        (["add", absent, tmp_path / "nothing.csv"], "nothing.csv"),
        (["add", absent, tmp_path / "noid.csv"], "id column"),
        (["add", absent, records, "--model", tmp_path / "nomodel"], "no model folder"),
        (["search", corpus.name, "pump"], "is empty"),
        (["demo", corpus.name], "is another corpus"),
        (["info", tmp_path / "papers"], "is not a corpus"),
        (["add", tmp_path / "papers", records], "is not a corpus"),
        (["add", records, records], "is a file"),
        (["add", demo.name, records, "--model", SPECTER], "cannot be mixed"),
    ]
    for arguments, cause in failures:
        done = cli(*arguments)
        assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1), done
        assert cause in done.stderr
    assert not absent.exists()
    assert [path.name for path in (tmp_path / "papers").iterdir()] == ["thesis.txt"]
    assert demo.info()["documents"] == 100


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "antecede", "search", "--help"],
        capture_output=True,
        text=True,
    )
    assert "--every-member" in done.stdout
    assert not re.search(r"\| +(numpy|polars|lancedb|onnxruntime)$", done.stderr, re.MULTILINE)


# Each may import only those before it.
LAYERS = """errors extras progress files onnx_session documents readers sources stamps writers encoder store ingest
measures search presenting integrity corpus browsing syncing encoding evaluation learning evaluating
analysis server cli __main__""".split()  # noqa: SIM905


def test_imports_point_one_way():
    package = ROOT / "src" / "antecede"
    for file in set(package.rglob("*.py")) - {package / "__init__.py"}:
        own = file.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("antecede"):
                for layer in node.module.split(".")[1:2] or [name.name for name in node.names]:
                    assert LAYERS.index(layer if layer in LAYERS else "learning") <= LAYERS.index(own), (
                        file,
                        layer,
                    )


def test_the_python_example_in_the_docs_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)[1], {})
    assert capsys.readouterr().out.endswith("2010-02-03, the priority date of ZZ1000002A1 ['ZZ1000001A1']\n")
