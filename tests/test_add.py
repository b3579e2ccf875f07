import shutil
from datetime import date, datetime

import polars as pl
import pytest
from conftest import SPECTER
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from antecede import Citation, Corpus, Document
from antecede.errors import ModelError, UnknownIdError

pytestmark = pytest.mark.both_stores


def add(corpus, *documents, **options):
    return corpus.add(*documents, defer_vectors=True, **options)


def one(corpus, name):
    return corpus.show(name).row(0, named=True)


def exported(corpus, path, **options):
    corpus.export(path, **options)
    return pl.read_parquet(path).sort("id")


def test_a_thinner_record_blanks_nothing(corpus):
    full = Document(
        "US 2011/0002889 A1",
        "Valve",
        "A valve.",
        publication_date="2011-01-06",
        filing_date="2009-07",
        organisations=["Acme", "Beta"],
        extra={"note": "mine"},
    )
    add(corpus, full)
    before = one(corpus, "US20110002889A1")
    thin = Document("US2011002889", title=" ", publication_date="2011", filing_date="2009", organisations=["Acme"])
    assert add(corpus, thin).unchanged == 1
    assert one(corpus, "us2011002889a1") == before
    assert before["id"] == "US 2011/0002889 A1"

    summary = add(corpus, Document("US2011002889A1", claims="1. A valve.", organisations=["Gamma"], extra={"n": 1}))
    assert (summary.added, summary.updated) == (0, 1)
    assert one(corpus, "US20110002889") == before | {
        "claims": "1. A valve.",
        "organisations": ["Gamma"],
        "n": 1,
    }


def test_a_year_taken_from_a_date_follows_its_correction(corpus):
    add(corpus, Document("US1000001", "Valve", filing_date="2015-01-02"))
    add(corpus, Document("US1000001", filing_date="2010-01-02"))
    assert one(corpus, "US1000001")["year"] == 2010


def test_a_number_without_kind_takes_one_kind_and_no_second(corpus):
    add(corpus, Document("EP1000000", "Pump"))
    add(corpus, Document("EP1000000A1", abstract="An application."))
    add(corpus, Document("EP1000000B1", "Granted pump"))
    assert corpus.info()["documents"] == 2
    assert one(corpus, "EP1000000A1")["title"] == "Pump"
    assert one(corpus, "EP1000000B1")["abstract"] is None


def test_kinds_that_can_be_other_inventions_are_not_guessed(corpus):
    add(
        corpus,
        Document("CN201000001A", "Pump"),
        Document("CN201000001U", "Lamp"),
        Document("US6859910B2", "Fan"),
    )
    assert one(corpus, "6,859,910")["title"] == "Fan"
    with pytest.raises(UnknownIdError, match="one of CN201000001A, CN201000001U"):
        corpus.show("CN201000001")
    with pytest.raises(UnknownIdError):
        corpus.show("CN201000001B")


def test_remove_takes_no_other_publication_and_is_all_or_nothing(corpus):
    add(corpus, Document("EP1000000A1", "Pump"), Document("x", "Lamp"))
    with pytest.raises(UnknownIdError, match="EP1000000B1"):
        corpus.remove("x", "EP1000000B1")
    assert corpus.info()["documents"] == 2
    assert corpus.remove("ep 1 000 000") == ["EP1000000A1"]


def test_text_is_encoded_once(corpus):
    twins = [
        Document("a", "Pump", "Moves water."),
        Document("b", "Pump", "Moves water."),
        Document("c", "Lamp"),
    ]
    assert corpus.add(twins).encoded == 2
    assert corpus.add(twins, Document("d", "Lamp"), Document("a", organisations=["Acme"])).encoded == 0
    assert corpus.add(Document("a", abstract="Moves oil.")).encoded == 1
    assert corpus.info()["vectors"] == 4
    assert corpus.check() == []


def test_a_changed_text_loses_its_old_vector_at_once(corpus):
    corpus.add(Document("a", "Pump"))
    add(corpus, Document("a", "Lamp"))
    assert corpus.info()["vectors"] == 0
    assert corpus.add().encoded == 1


def test_a_corpus_keeps_to_its_model(corpus):
    add(corpus, Document("a", "Pump"))
    for other in ({"model": SPECTER}, {"precision": "fp32"}):
        with pytest.raises(ModelError, match="cannot be mixed"):
            add(corpus, Document("b", "Lamp"), **other)
    assert corpus.info()["documents"] == 1


def test_english_is_borrowed_in_the_order_of_offices_and_given_back(corpus):
    german = "Die Erfindung betrifft eine Pumpe mit einem Laufrad, das in einem Gehäuse gelagert ist. " * 2
    members = [
        Document("JP2000000001A", family_id="f"),
        Document("DE100001A1", "Pumpe", german, family_id="f"),
    ]
    assert add(corpus, members).without_text == 1
    add(corpus, Document("GB100001A", "Pump", "British impeller.", family_id="f"))
    assert one(corpus, "JP2000000001A")["abstract"] == "British impeller."
    assert add(corpus, Document("WO2000000001A1", "Pump", "World impeller.", family_id="f")).without_text == 0
    assert corpus.show("JP2000000001A", "DE100001A1")["borrowed_from"].to_list() == ["WO2000000001A1"] * 2
    assert one(corpus, "DE100001A1")["abstract"] == german.strip()

    [hit] = corpus.search("impeller", office="DE").to_dicts()
    assert (hit["title"], hit["reasons"][-1]) == ("Pump", "text borrowed from WO2000000001A1")
    corpus.remove("WO2000000001A1", "GB100001A")
    assert corpus.search("impeller").is_empty()


def test_citations_wait_for_their_document_and_outlive_it(corpus):
    add(corpus, Document("a", "Gear pump", citations=[Citation("US 6,859,910", "X", "examiner")]))
    assert corpus.report("pump").missing.select("id", "cited_by").rows() == [("US 6,859,910", ["a"])]

    add(corpus, Document("US6859910B2", "Rotary displacement machine"))
    report = corpus.report("pump")
    assert report.missing.is_empty()
    assert report.hits.filter(id="US6859910B2")["reasons"][0].to_list() == ["cited by near documents a (X)"]
    assert one(corpus, "a")["citations"] == [{"cited": "US6859910B2", "category": "X", "cited_by": "examiner"}]

    corpus.remove("US6859910B2")
    assert (corpus.info()["citations"], len(corpus.report("pump").missing), corpus.check()) == (1, 1, [])
    corpus.remove("a")
    assert corpus.info()["citations"] == 0


def test_one_citation_in_several_spellings_and_rows(corpus):
    rows = [
        ("US1", "US 2", "Y", "applicant"),
        ("US1B1", "US2A", "X", "examiner"),
        ("US 1", "US2", None, "applicant"),
    ]
    table = pl.DataFrame(rows, ["citing", "cited", "category", "cited_by"], orient="row")
    add(corpus, citations=table)
    assert add(corpus, Document("US1B1", "Pump"), citations=table).citations == 0
    assert one(corpus, "US1")["citations"] == [{"cited": "US 2", "category": "YX", "cited_by": "examiner"}]


def test_own_columns_keep_their_types(corpus, tmp_path):
    own = {
        "n": [2**62, None],
        "day": [date(2020, 1, 2), None],
        "at": [datetime(2020, 1, 2, 3), None],
        "tags": [["x"], []],
    }
    table = pl.DataFrame({"id": ["a", "b"], "title": ["Pump", "Lamp"], **own, "mixed": [1, 2]})
    add(corpus, table)
    add(corpus, Document("b", extra={"mixed": "two"}))
    back = exported(corpus, tmp_path / "out.parquet")
    assert_frame_equal(back.select(*own), table.select(*own))
    assert back["mixed"].to_list() == ["1", "two"]


@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl"])
@pytest.mark.parametrize("apart", [False, True])
def test_export_then_add_gives_an_equal_corpus(demo, corpus, tmp_path, suffix, apart):
    citations = tmp_path / f"citations.{suffix}" if apart else None
    demo.export(tmp_path / f"all.{suffix}", vectors=True, citations=citations)
    add(corpus, tmp_path / f"all.{suffix}", citations=citations)
    assert_frame_equal(exported(corpus, tmp_path / "copy.parquet"), exported(demo, tmp_path / "original.parquet"))


NUMBERS = st.sampled_from(["US1A", "US2A", "EP3A1", "doi:10.1000/x"])
RECORDS = st.builds(
    Document,
    id=NUMBERS,
    title=st.sampled_from([None, "Pump", "Lamp"]),
    abstract=st.sampled_from([None, "It turns."]),
    family_id=st.sampled_from([None, "f", "g"]),
    publication_date=st.sampled_from([None, "2001", "2002-03-04"]),
    citations=st.lists(st.builds(Citation, NUMBERS, st.sampled_from([None, "X", "A"])), max_size=2),
)


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(RECORDS, min_size=4, max_size=6))
def test_one_add_or_many_give_the_same_corpus(tmp_path, records):
    shutil.rmtree(tmp_path / "both", ignore_errors=True)
    at_once, in_turn = (Corpus.open(tmp_path / "both" / name, create=True) for name in ("once", "turn"))
    add(at_once, records)
    for record in records:
        add(in_turn, record)
    assert_frame_equal(exported(in_turn, tmp_path / "a.parquet"), exported(at_once, tmp_path / "b.parquet"))
    assert in_turn.check() == []


@pytest.mark.folder_only
def test_an_unreadable_file_in_a_folder_costs_only_itself(corpus, tmp_path):
    folder = tmp_path / "files"
    folder.mkdir()
    (folder / "citations.csv").write_text("citing,cited\na,b\n")
    (folder / "cost.csv").write_text("month,euros\nMay,5\n")
    (folder / "documents.csv").write_text("id,title\na,Pump\nb,Lamp\n")
    summary = add(corpus, folder)
    assert (summary.added, summary.citations) == (2, 1)
    assert [rejection.source for rejection in summary.rejections] == [str(folder / "cost.csv")]
    assert corpus.search("pump")["id"].to_list() == ["a", "b"]


def test_a_missing_vector_is_exported_as_missing(corpus, tmp_path, caplog):
    corpus.add(Document("a", "Pump"))
    add(corpus, Document("b", "Lamp"))
    assert exported(corpus, tmp_path / "out.parquet", vectors=True)["vector"].is_null().to_list() == [False, True]
    assert "1 documents have no vector yet" in caplog.text


def test_a_short_number_keeps_its_office_when_its_zeros_go(corpus):
    corpus.add(Document("AT0003977", "Pump"), defer_vectors=True)
    assert corpus.search(office="AT", kind="patent")["id"].to_list() == ["AT0003977"]
