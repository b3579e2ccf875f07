import csv
import io
import json
import tempfile
from datetime import date
from pathlib import Path

import openpyxl
import polars as pl
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antecede import writers
from antecede.documents.records import DOCUMENT_SCHEMA, KINDS, LIST_COLUMNS
from antecede.errors import AntecedeError, InputError
from antecede.readers import read_documents
from antecede.writers import print_table, write_table

READ_BACK = (".parquet", ".csv", ".tsv", ".json", ".jsonl", ".xlsx")
SUFFIXES = (*READ_BACK, ".dta")
HITS = pl.DataFrame(
    {
        "id": ["=1+1", "B"],
        "score": [-0.5, None],
        "day": [date(2019, 5, 4), date(1850, 1, 2)],
        "owners": [["Acme, Inc.", "Bolt"], ["a; b"]],
        "reasons": [[{"why": "text"}], None],
        "vector": pl.Series([[0.1, 1.0], [0.0, 2.0]], dtype=pl.Array(pl.Float32, 2)),
    }
)

PIECES = [*"=+-@'\",;|\t\r\n []{}\\#", "NA", "null", "007", "1.0", "id", "Kühl", "電池", "😀", "word"]
PIECES += ["_x000D_", "\x01", "<r>", "&amp;", "G06F 15/16 (EP)"]
texts = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
records = st.fixed_dictionaries(
    {"id": texts.map(lambda text: text + "D")},
    optional={
        **dict.fromkeys(("title", "abstract", "claims", "family_id", "office", "url", "=note"), texts),
        **{name: st.lists(texts, max_size=3) for name in LIST_COLUMNS},
        "kind": st.sampled_from(KINDS),
        "filing_date": st.dates(date(1790, 1, 1), date(2100, 1, 1)),
        "priority_period": st.sampled_from(["2019", "1999-05"]),
        "year": st.integers(1790, 2100),
    },
)


def printed(frames, format):
    stream = io.BytesIO()
    assert print_table(frames, format, stream) == sum(frame.height for frame in frames)
    return stream.getvalue().decode()


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.lists(records, min_size=1, max_size=6))
def test_documents_survive_a_round_trip(rows):
    (original,) = read_documents(pl.DataFrame(rows, {**DOCUMENT_SCHEMA, "=note": pl.String}))
    frames = [original.documents[:1], original.documents[1:]]
    with tempfile.TemporaryDirectory() as folder:
        for suffix in READ_BACK:
            path = Path(folder, "documents" + suffix)
            assert write_table(frames, path) == len(rows)
            (batch,) = read_documents(path)
            assert batch.documents.to_dicts() == original.documents.to_dicts(), suffix


@pytest.mark.parametrize("suffix", READ_BACK)
def test_citations_survive_a_round_trip(tmp_path, suffix):
    cited = [[{"cited": "US1", "category": "X", "cited_by": "examiner"}], []]
    write_table([pl.DataFrame({"id": ["A", "B"], "citations": cited})], path := tmp_path / f"out{suffix}")
    assert next(read_documents(path)).citations.rows() == [("A", "US1", "X", "examiner")]


def test_json_is_one_array():
    records = json.loads(printed([HITS[:0], HITS[:1], HITS[1:]], "json"))
    assert records == [json.loads(line) for line in printed([HITS], "jsonl").splitlines()]
    assert (records[0]["day"], records[0]["vector"], records[1]["score"]) == ("2019-05-04", [0.1, 1.0], None)
    assert printed([HITS[:0]], "json") == "[]\n"


def test_csv_is_flat_and_runs_no_formula():
    assert list(csv.reader(io.StringIO(printed([HITS[:0], HITS], "csv")))) == [
        HITS.columns,
        ["'=1+1", "-0.5", "2019-05-04", "Acme, Inc.; Bolt", '[{"why":"text"}]', "[0.1,1.0]"],
        ["B", "", "1850-01-02", '["a; b"]', "", "[0.0,2.0]"],
    ]


def test_excel_keeps_types_and_runs_no_formula(tmp_path):
    frame = HITS.with_columns(big=2**60, markup=pl.lit("<r>&</r>"))
    write_table([frame], path := tmp_path / "hits.XLSX")
    header, first, second = openpyxl.load_workbook(path).active.rows
    assert [cell.value for cell in header] == frame.columns
    assert [(cell.value, cell.data_type) for cell in first[:2]] == [("=1+1", "s"), (-0.5, "n")]
    assert (first[2].value.date(), second[2].value) == (date(2019, 5, 4), "1850-01-02")
    assert [cell.value for cell in first[-2:]] == [str(2**60), "<r>&</r>"]


def test_text_too_long_for_a_cell_goes_on_in_further_columns(tmp_path):
    frame = pl.DataFrame({"id": ["A", "B", "C"], "description": ["short", "a b " * 20_000 + "c", "😀" * 20_000]})
    write_table([frame[:1], frame[1:]], path := tmp_path / "long.xlsx")
    header, *rows = openpyxl.load_workbook(path).active.values
    assert header == ("id", "description", "description (continued 1)", "description (continued 2)")
    assert max(len(cell.encode("utf-16-le")) // 2 for row in rows for cell in row if cell) == 32_767
    (batch,) = read_documents(path)
    assert batch.documents.select(frame.columns).equals(frame)
    assert batch.documents.columns == DOCUMENT_SCHEMA.names()


def test_stata_keeps_long_text_and_labels_renamed_columns(tmp_path):
    long = "é" * 50_000
    frame = HITS.with_columns(pl.Series("my claims", [long, None]), pl.Series("my-claims", [1, 2**40]))
    write_table([frame], path := tmp_path / "hits.dta")
    read, about = pyreadstat.read_dta(path, output_format="polars")
    assert read.select("day", "my_claims", "my_claims_2").rows() == [
        (date(2019, 5, 4), long, 1),
        (date(1850, 1, 2), "", 2**40),
    ]
    assert about.column_labels == frame.columns


@pytest.mark.parametrize(
    ("name", "values"),
    [("a.xlsx", [1, 2, 3]), ("a.dta", [2**60]), ("a.dta", ["a\0b"])],
)
def test_nothing_is_cut(tmp_path, monkeypatch, name, values):
    monkeypatch.setattr(writers, "_EXCEL_ROWS", 2)
    with pytest.raises(InputError, match=r"\.parquet"):
        write_table([pl.DataFrame({"value": values})], tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_file(tmp_path, suffix):
    def failing():
        yield HITS
        raise InputError("the source broke")

    path = tmp_path / f"hits{suffix}"
    assert write_table([HITS[:0]], path) == 0
    old = path.read_bytes()
    with pytest.raises(InputError, match="the source broke"):
        write_table(failing(), path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], old)


@pytest.mark.parametrize(("name", "cause"), [("a.txt", "names no format"), ("no/a.csv", "does not exist")])
def test_a_bad_path_is_refused_before_any_work(tmp_path, name, cause):
    frames = iter([HITS])
    with pytest.raises(InputError, match=cause):
        write_table(frames, tmp_path / name)
    assert next(frames) is HITS


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_is_our_error_or_the_systems(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises((OSError, AntecedeError)):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            write_table([HITS], tmp_path / f"hits{suffix}")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(not Path("/dev/stdout").exists(), reason="needs /dev/stdout")
def test_a_stream_is_written_in_place_as_csv(capfd):
    write_table([HITS.select("score")[:1]], Path("/dev/stdout"))
    assert capfd.readouterr().out == "score\n-0.5\n"
