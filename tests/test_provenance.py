import json

import polars as pl
import pyreadstat
import pytest
from python_calamine import CalamineWorkbook

from antecede.analysis.provenance import about, record_of, recorded
from antecede.encoder import DEFAULT_MODEL
from antecede.errors import InputError
from antecede.writers import write_table

TABLE = pl.DataFrame({"id": ["a", "b"], "score": [0.5, None], "text": ["x" * 3000, "y"]})
RECORD = {"job": "test", "top": 3, "date_field": None, "source": {"owner": ["=Müller: 日本", "<r>x</r>"]}}
READERS = {
    ".parquet": pl.read_parquet,
    ".csv": pl.read_csv,
    ".json": pl.read_json,
    ".jsonl": pl.read_ndjson,
    ".dta": lambda path: pyreadstat.read_dta(path, output_format="polars")[0],
    ".xlsx": lambda path: pl.DataFrame(
        [
            [cell or None for cell in row]
            for row in CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()[1:]
        ],
        TABLE.columns,
        orient="row",
    ),
}


@pytest.mark.parametrize("suffix", READERS)
def test_the_record_reads_back_and_the_table_is_unspoilt(tmp_path, suffix):
    write_table([TABLE[:1], TABLE[1:]], path := tmp_path / f"table{suffix}", RECORD)
    assert record_of(path) == RECORD
    assert READERS[suffix](path).equals(TABLE)
    write_table([TABLE], path)
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(InputError, match="no record"):
        record_of(path)


def test_a_failed_write_keeps_the_old_table_and_its_record(tmp_path):
    def failing():
        yield TABLE
        raise InputError("stopped")

    write_table([TABLE], path := tmp_path / "table.csv", RECORD)
    with pytest.raises(InputError):
        write_table(failing(), path, {"job": "other"})
    assert json.loads((tmp_path / "table.csv.about.json").read_text()) == RECORD


def test_the_record_names_the_model_and_follows_the_corpus(corpus):
    records = []
    for name in "ab":
        corpus.add(pl.DataFrame({"id": [name], "title": ["A valve"]}), defer_vectors=True)
        with corpus.store.read() as snapshot:
            records.append(about(snapshot, "test", date_field="filing"))
    assert records[0]["corpus_version"] != records[1]["corpus_version"]
    assert [records[1][name] for name in ("model", "corpus_documents", "date_field")] == [DEFAULT_MODEL, 2, "filing"]
    assert record_of(recorded(TABLE, records[0])) == records[0]
    with pytest.raises(InputError, match="no record"):
        record_of(TABLE)


def test_a_workbook_with_a_record_can_be_added(corpus, tmp_path):
    write_table([pl.DataFrame({"id": ["a"], "title": ["A valve"]})], tmp_path / "a.xlsx", RECORD | {"kind": "id"})
    corpus.add(tmp_path / "a.xlsx", defer_vectors=True)
    assert corpus.info()["documents"] == 1
