import json
import os
import threading
import zipfile
from datetime import date, datetime

import polars as pl
import pytest

from antecede.documents.records import CITATION_SCHEMA, DOCUMENT_SCHEMA
from antecede.errors import InputError
from antecede.readers import read_citations, read_documents, read_draft, read_queries
from antecede.readers.tables import table

CLEAN = 'id,title,abstract,note\nA1,Kühlplatte,"Für Zellen, gekühlt.\nZweite Zeile.",007\nA2,Café fan,,\n'


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def documents(source):
    return pl.concat([batch.documents for batch in read_documents(source)], how="diagonal_relaxed")


def citations(source):
    return [row for batch in read_documents(source) for row in batch.citations.rows()]


def rejections(source):
    return [(r.record, r.cause) for batch in read_documents(source) for r in batch.rejections]


def with_column(name, values):
    return pl.DataFrame({"id": [f"D{n}" for n in range(len(values))], "title": "t", name: values})


def test_native_columns_come_first_and_csv_text_stays_text(save):
    read = documents(save(CLEAN))
    assert read.schema == pl.Schema({**DOCUMENT_SCHEMA, "note": pl.String})
    assert read.select("id", "title", "abstract", "note", "kind", "year").rows() == [
        ("A1", "Kühlplatte", "Für Zellen, gekühlt.\nZweite Zeile.", "007", None, None),
        ("A2", "Café fan", None, None, None, None),
    ]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        "Search results, May\n\n" + CLEAN + ",,,\n\n",
        "sep=;\n" + CLEAN.replace(",", ";").replace("; ", ", "),
        CLEAN.replace(",", "\t").replace("\t ", ", "),
        CLEAN.replace(",", " , ").replace(" ,  ", ", "),
        CLEAN.replace("id,title", "Publication-Number,TITLE").replace("007", '="007"'),
        "," + CLEAN.replace("A1", "0,A1").replace("A2", "1,A2"),
        CLEAN.replace("note\n", "note,\n") + "id,title,abstract,note,\n# the end\n",
    ],
)
def test_files_as_people_save_them(save, content):
    assert documents(save(content)).equals(documents(save(CLEAN, "clean.csv")))
    assert rejections(save(content)) == []


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_accent_may_come_late(save, encoding):
    text = "id,title\n" + "A,plain words here\n" * 20_000 + "B,Société Générale\n"
    assert documents(save(text.encode(encoding)))["title"][-1] == "Société Générale"


@pytest.mark.parametrize("title", ["A gap of λ/4 at 5 °C", "the “inner” wall—cooled", "電池の冷却板", "Łódź"])
def test_utf8_is_never_taken_for_windows_text(save, title):
    assert documents(save(f"id,title\nA,{title}\n"))["title"].to_list() == [title]


def test_native_name_wins_and_the_loser_is_kept():
    columns = ["DOI", "ID", "text", "Abstract", "Assignee", "vector"]
    read = documents(pl.DataFrame({name: [name] for name in columns}))
    assert read.select("id", "abstract", "organisations").row(0) == ("ID", "Abstract", ["Assignee"])
    assert read.columns[len(DOCUMENT_SCHEMA) :] == ["DOI", "text"]


def test_numbers_as_ids_and_markers_as_missing(save):
    frame = pl.DataFrame({"id": [1.0, 20110002889.0], "family_id": [7.0, float("nan")]})
    assert documents(frame).select("id", "family_id").rows() == [("1", "7"), ("20110002889", None)]
    path = save("id,title,family_id,year,authors\n007,NA,NA,#N/A,NULL\n8.0,t,12.0,2019.0,Na\n")
    assert documents(path).select("id", "title", "family_id", "year", "authors").rows() == [
        ("007", "NA", None, None, None),
        ("8", "t", "12", 2019, ["Na"]),
    ]


def test_kind_codes_and_citation_counts_are_the_users_columns(save):
    read = documents(save("id,title,kind,citations\nA,t,A1,12\nB,t,B2,\n"))
    assert read.select("kind", "kind_code", "citation_count").rows() == [
        (None, "A1", "12"),
        (None, "B2", None),
    ]


@pytest.mark.parametrize(
    "value",
    [
        *("2019-05-24", "2019/5/24", "2019-05-24T23:10:00+02:00", "5/24/2019 1:00 PM", "24/05/2019"),
        *("24 May 2019", "Friday, May 24th, 2019", "24-MAY-2019", "2019年5月24日", "20190524.0"),
        *(20190524, 43609, 1558656000000, datetime(2019, 5, 24, 23), date(2019, 5, 24)),
    ],
)
def test_spellings_of_a_day(value):
    assert documents(with_column("filing_date", [value]))["filing_date"].to_list() == [date(2019, 5, 24)]


def test_no_day_is_invented():
    values = ["2019", "2019-05", "May 2019", "20190500", "05/2019", "0", "9999-12-31", "N/A"]
    read = documents(with_column("filing_date", values))
    assert read["filing_period"].to_list() == ["2019", *["2019-05"] * 4, None, None, None]
    assert read["filing_date"].count() == 0


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (["03/04/2019", "2019-01-01", "25/04/2019"], date(2019, 4, 3)),
        (["03/04/2019", "2019-01-01", "04/25/2019"], date(2019, 3, 4)),
        (["03.04.2019"], date(2019, 4, 3)),
        (["04/04/2019"], date(2019, 4, 4)),
    ],
)
def test_whole_column_decides_day_order(monkeypatch, values, first):
    monkeypatch.setattr(table, "DOCUMENT_ROWS", 1)
    monkeypatch.setattr(table, "CITATION_ROWS", 1)
    assert documents(with_column("filing_date", values))["filing_date"][0] == first


@pytest.mark.parametrize("values", [["2019-01-01", "03/04/2019"], ["25/04/2019", "04/25/2019"]])
def test_ambiguous_dates_are_refused_before_any_batch(monkeypatch, values):
    monkeypatch.setattr(table, "DOCUMENT_ROWS", 1)
    with pytest.raises(InputError, match=f"'Filing Date'.*{values[1]}.*YYYY-MM-DD"):
        next(read_documents(with_column("Filing Date", values)))


@pytest.mark.parametrize(
    "cell",
    [
        *('["Acme, Inc.", "Bolt"]', "['Acme, Inc.', 'Bolt']", "['Acme, Inc.' 'Bolt']"),
        *("Acme, Inc.; Bolt;", "Acme, Inc.|Bolt", "Acme, Inc.\nBolt", ["Acme, Inc.", " Bolt", None, ""]),
        [{"name": "Acme, Inc."}, {"name": "Bolt"}],
    ],
)
def test_spellings_of_a_list(cell):
    assert documents(with_column("owners", [cell]))["organisations"].to_list() == [["Acme, Inc.", "Bolt"]]


def test_commas_split_classifications():
    assert documents(with_column("CPC", ["G21C3/00, G21D"]))["classifications"].to_list() == [["G21C3/00", "G21D"]]


@pytest.mark.parametrize(
    ("cell", "category"),
    [
        (["US1", "US2"], None),
        ("US1; US2", None),
        ([{"cited": "US1", "category": "X"}, {"cited": "US2", "category": None}], "X"),
        ('[{"Cited": "US1", "category": "X"}, "US2"]', "X"),
    ],
)
def test_citations_column(cell, category):
    expected = [("D0", "US1", category, None), ("D0", "US2", None, None)]
    assert citations(with_column("citations", [cell, None])) == expected


def test_a_bad_row_costs_only_itself(save):
    path = save(
        'id,title,kind,filing_date,citations\nA,"two\nlines",Patent,,X\n,t,,,\nB,t,,2019-02-30,Y\nC,t,book,,\n'
        'D,t,,,,extra\nE,t,,1/2/19,\n2.01E+10,t,,,\nF,t,,,"[{""cited"\nG,t,,,\n'
    )
    assert documents(path).select("id", "kind").rows() == [("A", "patent"), ("G", None)]
    assert citations(path) == [("A", "X", None, None)]
    causes = {4: "no id", 5: "02-30", 6: "'book'", 7: "6 cells", 8: "century", 9: "rounded", 10: "JSON"}
    found = {int(record.split()[1]): cause for record, cause in rejections(path)}
    assert found.keys() == causes.keys()
    assert all(causes[line] in found[line] for line in causes)


def test_a_stray_quote_is_reported(save):
    path = save('id,title\nA,"open\nB,"closed"\nC,fine\n')
    assert documents(path)["id"].to_list() == ["C"]
    assert rejections(path) == [("line 2", "a stray quotation mark runs this row into line 3")]


def test_json_lines_may_differ_and_break(save):
    path = save(
        '{"id": 1, "score": 1, "mixed": 1}\n{"id": \n[1]\n\n{}\n'
        '{"id": "B", "title": "half \\ud800", "score": 2.5, "mixed": "x", "tags": ["a"], "family_id": NaN}\n'
    )
    assert documents(path).select("id", "title", "score", "mixed", "tags", "family_id").rows() == [
        ("1", None, 1.0, "1", None, None),
        ("B", "half \ufffd", 2.5, "x", ["a"], None),
    ]
    assert [record for record, _ in rejections(path)] == ["line 2", "line 3"]


@pytest.mark.parametrize("indent", [None, 2])
def test_json_array_longer_than_a_block(save, indent):
    records = [{"id": f"D{n}", "title": "é" * 100_000, "flag": True} for n in range(5)]
    read = documents(save(json.dumps(records, indent=indent)))
    assert read.select("id", "title", "flag").to_dicts() == records


@pytest.mark.parametrize("write", ["write_csv", "write_ndjson", "write_json", "write_parquet"])
def test_batches_and_records_are_bounded(tmp_path, monkeypatch, write):
    path = tmp_path / "table"
    getattr(with_column("abstract", ["x" * 400] * 7), write)(path)
    monkeypatch.setattr(table, "DOCUMENT_ROWS", 3)
    assert [batch.documents.height for batch in read_documents(path)] == [3, 3, 1]
    monkeypatch.setattr(table, "BATCH_BYTES", 1000)
    assert [batch.documents.height for batch in read_documents(path)] == [2, 2, 2, 1]
    monkeypatch.setattr(table, "RECORD_LIMIT", 300)
    with pytest.raises(InputError, match="larger than the limit"):
        documents(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (" \n", "is empty"),
        ("name,title\nx,y\n", "no id column; its columns are 'name', 'title'"),
        ("id,colour\nx,y\n", "no known column besides the id.*--column abstract=colour"),
        ("Nr;Bezeichnung\n1;Pumpe\n2;Lampe\n", "no id column.*--column id="),
        (b"PAR1\x15\x04", "truncated or damaged"),
        (b"\x1f\x8b\x08", "cut short"),
        (b"Rar!\x1a\x07", "unpack it first"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "Excel workbook"),
        (bytes(range(256)), "not Parquet"),
    ],
)
def test_unusable_files(save, content, cause):
    with pytest.raises(InputError, match=f"table.txt.*{cause}") as raised:
        documents(save(content))
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("content", ['id,title\nA,t\nB,"cut', '[{"id": "A", "title": "t"}, {"id": "B", "ti'])
def test_a_cut_table_gives_its_whole_rows(save, content):
    assert documents(save(content))["id"].to_list() == ["A"]
    [(_, cause)] = rejections(save(content))
    assert "cut short" in cause


def test_missing_files_and_workbooks(tmp_path):
    path = tmp_path / "book.csv"
    with pytest.raises(InputError, match="does not exist"):
        documents(path)
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("xl/workbook.xml", "")
    with pytest.raises(InputError, match="Excel workbook"):
        documents(path)


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_pipe_is_read_like_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode()], daemon=True).start()
    assert documents(pipe)["id"].to_list() == ["A1", "A2"]


def test_citation_tables(save):
    path = save("Citing;Cited;Cited By\nA;12.0;examiner\nA;NA;\n")
    (batch,) = read_citations(path)
    assert batch.citations.schema == CITATION_SCHEMA
    assert batch.citations.rows() == citations(path) == [("A", "12", None, "examiner")]
    assert [rejection.cause for rejection in batch.rejections] == ["no cited id"]
    assert list(read_citations(save("citing,cited\n"))) == []
    with pytest.raises(InputError, match="no citing or cited column"):
        list(read_citations(save(CLEAN)))


def test_queries_keep_order_and_ignore_other_columns(save):
    (queries,) = read_queries(save("id,text,filing_date,kind\n2,b,03/04/2019,book\n1,a,,\n2,b,,\n"))
    assert queries.schema == pl.Schema(dict.fromkeys(["id", "title", "abstract"], pl.String))
    assert queries.rows() == [("2", None, "b"), ("1", None, "a"), ("2", None, "b")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("id,text\n,a\n", "line 2: no id"), ("id,text\nq,\n", "'q'.*no text"), ("id,x\nq,a\n", "no title")],
)
def test_unusable_queries(save, content, cause):
    with pytest.raises(InputError, match=cause):
        list(read_queries(save(content)))


def test_drafts(save):
    assert read_draft(save("# Kühlung\r\n\r\nA plate.\r\n".encode("utf-16"))) == "# Kühlung\n\nA plate."
