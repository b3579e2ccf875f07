"""Search sites' exports and users' own tables. Records that are written out here are invented."""

import zipfile
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from expected import assert_holds, expected_lines, gathered
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from antecede import Corpus
from antecede.errors import InputError
from antecede.readers import read_documents

FOLDERS = ("espacenet", "google-patents-csv", "lens-csv", "patentscope", "patentsview")


def read(path, content=None, **options):
    if content is not None:
        path.write_text(content, "utf-8")
    documents, citations, rejections = gathered(read_documents(path, **options))
    assert not rejections
    return {row["id"]: row for row in documents}, citations


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("folder", FOLDERS)
def test_expected_values(shared, folder):
    lines = expected_lines(shared, folder)
    batches = {name: list(read_documents(shared / "formats" / name)) for name in {line["file"] for line in lines}}
    assert lines
    for line in lines:
        assert_holds(line, batches[line["file"]])


def test_espacenet(shared):
    samples = shared / "formats" / "samples" / "espacenet"
    first = read(next(samples.glob("*.csv")))[0]["EP2031600A1"]
    assert (first["publication_date"], first["priority_date"]) == (date(2009, 3, 4), date(2007, 8, 31))
    assert (first["organisations"], first["later_publications"]) == (["GLOBAL NUCLEAR FUEL AMERICAS"], "EP2031600B1")
    assert first["classifications"] == ["G21C3/3206", "G21C3/33", "G21C3/344", "Y02E30/30", "G21C3/322"]
    documents, citations = read(samples / "classic-2015.xls")
    assert documents["CA2875231A1"]["priority_date"] == date(2000, 2, 28)
    assert documents["US20150056336A1"]["other_ids"] == ["application:US13974283"]
    assert [(row["cited"], row["cited_by"]) for row in citations if row["citing"] == "KR20140005675U"] == [
        (cited, "examiner") for cited in ("JP2004217270A", "JP2008207819A", "KR200367531Y1", "KR20110003040U")
    ]


def test_a_grant_listed_first_does_not_take_its_applications_date(tmp_path):
    text = 'Title;Publication number;Publication date;Family number\nPump;"US10123456B2\nUS2017123456A1";'
    [(name, row)] = read(tmp_path / "e.csv", text + '"2017-05-04\n2018-11-13";5\n')[0].items()
    assert (name, row["publication_date"]) == ("US20170123456A1", date(2017, 5, 4))


def test_lens(shared, tmp_path):
    documents, citations = read(shared / "formats" / "samples" / "lens-csv" / "patents-current.csv")
    patent = documents["US9833479B2"]
    assert (patent["family_id"], patent["organisations"]) == ("lens:004-833-779-175-375", ["SANGAMO THERAPEUTICS INC"])
    assert "doi:10.1126/science.1233151" in [row["cited"] for row in citations if row["citing"] == "US9833479B2"]
    one, two = "111-111-111-111-111", "222-222-222-222-22X"
    text = f"Lens ID,Title,Author/s,DOI,PMID,References\n{one},A,Jo Doe; Al Roe,10.1000/X,12.0,{two}\n{two},B,,,,\n"
    documents, citations = read(tmp_path / "lens.csv", text)
    assert list(documents) == ["doi:10.1000/x", f"lens:{two}"]
    assert documents["doi:10.1000/x"]["other_ids"] == ["pmid:12", f"lens:{one}"]
    assert documents["doi:10.1000/x"]["authors"] == ["Jo Doe", "Al Roe"]
    assert [(row["citing"], row["cited"]) for row in citations] == [("doi:10.1000/x", f"lens:{two}")]


def test_a_doi_beside_a_patent_is_not_the_patents_id(tmp_path):
    documents, _ = read(tmp_path / "t.csv", "id,title,DOI\nUS9000000,Pump,10.1000/a\nmine,Pump,10.1000/b\n")
    assert [row["other_ids"] for row in documents.values()] == [None, ["doi:10.1000/b"]]


def test_patentscopes_own_ids_are_no_publication_numbers(corpus, tmp_path):
    header = ["Application Id", "Application Number", "Country", "Title"]
    short = workbook(tmp_path / "a.xlsx", r=[header, ["US9000000", "13974283", "US", "Lamp"]])
    (tmp_path / "real.csv").write_text("id,title\nUS9000000B2,Pump\n")
    assert corpus.add(short, tmp_path / "real.csv", defer_vectors=True).added == 2
    assert corpus.show("US9000000", "patentscope:US9000000")["title"].to_list() == ["Pump", "Lamp"]
    rows = [["US1", "1", "US", "T", "20190123456"], ["WO2013142934", "2", "WO", "T", "WO/2013/142934"]]
    fuller = workbook(tmp_path / "b.xlsx", r=[[*header, "Publication Number"], *rows])
    assert list(read(fuller)[0]) == ["US20190123456", "WO2013142934"]


@pytest.mark.parametrize(
    ("row", "filed", "published"),
    [
        ("US5686888A,6/7/95,11/13/97", date(1995, 6, 7), date(1997, 11, 13)),
        ("US1377974A,6/7/19,5/17/21", date(1919, 6, 7), date(1921, 5, 17)),
        ("US11000000B2,6/7/19,5/17/21", date(2019, 6, 7), date(2021, 5, 17)),
        ("GB189912345A,13/6/99,5/3/00", date(1899, 6, 13), date(1900, 3, 5)),
        ("mine,24-May-19,2021-01-05", date(2019, 5, 24), date(2021, 1, 5)),
        ("mine,11/02/2019,03/06/2019", date(2019, 2, 11), date(2019, 6, 3)),
        ("EP3923238A1,30/07/20,15/12/21", date(2020, 7, 30), date(2021, 12, 15)),
    ],
)
def test_centuries_and_order_are_settled_by_evidence(tmp_path, row, filed, published):
    [found] = read(tmp_path / "t.csv", f"id,filed,published\n{row}\n")[0].values()
    assert (found["filing_date"], found["publication_date"]) == (filed, published)


@pytest.mark.parametrize(
    ("row", "doubt"),
    [("EP3923238A1,1/2/19,3/4/21", "day or the month"), ("EP3923238A1,19/05/14,21/06/15", "year first or last")],
)
def test_dates_that_nothing_settles_are_refused(tmp_path, row, doubt):
    with pytest.raises(InputError, match=f"'filed'.*{doubt}"):
        read(tmp_path / "t.csv", f"id,filed,published\n{row}\n")


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.dates(date(1980, 1, 1), date(2025, 1, 1)), min_size=2, max_size=2).map(sorted), min_size=1),
    st.sampled_from(["%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "%d/%m/%Y", "%m-%d-%Y"]),
)
def test_a_date_is_read_rightly_or_not_at_all(pairs, spelling):
    rows = [(f"EP{1_000_000 + n}", *(day.strftime(spelling) for day in pair)) for n, pair in enumerate(pairs)]
    try:
        documents, _, _ = gathered(read_documents(pl.DataFrame(rows, ["id", "filed", "published"], orient="row")))
    except InputError as error:
        assert "YYYY-MM-DD" in str(error)
    else:
        assert all([r["filing_date"], r["publication_date"]] == pairs[int(r["id"][3:])] for r in documents)


def test_sheets(corpus, tmp_path):
    patents = [
        [],
        [None, "My list"],
        [None, "Patent No.", "Title", "Filed", "Score"],
        [None, 123, "Pump", datetime(2019, 5, 4), 2.5],
    ]
    path = workbook(
        tmp_path / "book",
        Notes=[["Made in May"]],
        Patents=[*patents, [], [None, 124, "Lamp", "soon"]],
        Links=[["citing", "cited"], [123, "US1"]],
    )
    summary = corpus.add(path, defer_vectors=True)
    assert (summary.added, summary.citations, summary.skipped) == (1, 1, [f"{path} [Notes]"])
    assert [(r.source, r.record) for r in summary.rejections] == [(f"{path} [Patents]", "row 6 (id '124')")]
    assert corpus.show("123").select("filing_date", "Score").row(0) == (date(2019, 5, 4), 2.5)


def opendocument(path, repeats):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row {repeats}>{(cell * 2).format(*row)}</table:table-row>" for row in (("id", "title"), "AB")
    )
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<document><table:table table:name="s">{rows}</table:table></document>')
    return path


def test_an_opendocument_sheet(tmp_path):
    with pytest.raises(InputError, match="limit of 25,000,000 cells"):
        read(opendocument(tmp_path / "book", 'table:number-rows-repeated="9000000"'))
    assert read(opendocument(tmp_path / "book", ""))[0]["A"]["title"] == "B"


@pytest.mark.parametrize("family", ["44546021", '"44,546,021"', "44.546.021", "4.4546021E+07", "\uff144546021"])
def test_a_family_is_one_however_a_spreadsheet_wrote_it(tmp_path, family):
    text = f"id,title,Inventor\uff08s\uff09,family\nA,t,Jo,{family}\nB,t,,\n"
    documents, _ = read(tmp_path / "t.csv", text)
    assert [(row["family_id"], row["inventors"]) for row in documents.values()] == [("44546021", ["Jo"]), (None, None)]


def test_a_sheet_that_would_not_fit_in_memory_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "id"
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(InputError, match="limit of 25,000,000 cells"):
        read(tmp_path / "sparse.xlsx")
    with xlsxwriter.Workbook(tmp_path / "repeats.xlsx") as repeats:
        repeats.add_worksheet().write_column(0, 0, ["id", *["x" * 30_000] * 20_000])
    with pytest.raises(InputError, match="limit of 500 MB"):
        read(tmp_path / "repeats.xlsx")


def test_choosing_columns(corpus, cli, tmp_path, caplog):
    path = tmp_path / "mine.csv"
    path.write_text("My list\nRef,Summary,abstract\nA,A pump that moves water up a hill,old\n")
    for options, cause in [
        ([], "--column id=HEADER"),
        (["id=Ref", "abstrct=Summary"], "'abstrct', which is not one of id, kind"),
        (["id=Ref", "abstract=Sumary"], "'Sumary', which no table has"),
        (["id=Ref", "claims=Text"], "no column 'Text'.*its columns are 'Ref'"),
        (["Ref"], "NAME=HEADER"),
    ]:
        done = cli("add", corpus.name, path, *(f"--column={option}" for option in options))
        assert done.returncode == 1 and pl.Series([done.stderr]).str.contains(cause).item()
        assert not corpus.store.exists()
    cli("add", corpus.name, path, "--column", "id=ref", "--column", "abstract=Summary", "--defer-vectors")
    assert corpus.show("A").select("abstract", "abstract_2").row(0) == ("A pump that moves water up a hill", "old")


def test_text_under_an_unknown_header_is_pointed_out(tmp_path, caplog):
    path, words = tmp_path / "mine.csv", "word " * 30
    with pytest.raises(InputError, match="--column 'abstract=My summary'"):
        read(path, f"id,year,Desk,My summary\nA,2019,4,{words}\n")
    assert read(path, columns={"abstract": ""})[0]["A"]["abstract"] is None
    read(path, f"id,title,Summary\nA,Pump,{words}\n")
    assert "--column abstract=Summary" in caplog.text


def test_the_real_samples_survive_export_and_add(shared, corpus, tmp_path):
    folders = [
        path
        for path in (shared / "formats" / "samples").iterdir()
        if path.name not in ("service-errors", "patentscope")
    ]
    assert not corpus.add(sorted(folders), defer_vectors=True).rejections
    corpus.export(tmp_path / "first.parquet")
    first = pl.read_parquet(tmp_path / "first.parquet").sort("id")
    assert len(first) > 700 and first["description"].str.len_chars().max() > 32_767
    for suffix in ("parquet", "csv", "tsv", "json", "jsonl", "xlsx"):
        corpus.export(path := tmp_path / f"all.{suffix}")
        copy = Corpus.open(tmp_path / suffix, create=True)
        assert not copy.add(path, defer_vectors=True).rejections
        copy.export(tmp_path / "again.parquet")
        again = pl.read_parquet(tmp_path / "again.parquet").sort("id")
        numbers = pl.selectors.numeric().cast(pl.String)
        assert_frame_equal(again.with_columns(numbers), first.with_columns(numbers), check_column_order=False)
