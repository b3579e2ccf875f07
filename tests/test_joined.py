"""PATSTAT and PatentsView. All tables are invented, from the documented columns: no real PATSTAT is at hand."""

import csv
import io
import re
import sqlite3
import zipfile
from datetime import date
from pathlib import Path

import pytest
from expected import gathered

from antecede.errors import InputError
from antecede.readers import Reading, read_documents
from antecede.readers.joined import joining, staging
from antecede.readers.tables import table

PATSTAT = {
    "tls201_appln": """appln_id,appln_auth,appln_nr,appln_kind,appln_filing_date,earliest_filing_date,docdb_family_id
0,,,,9999-12-31,9999-12-31,0
1,EP,10179755,"A ",2010-09-01,2009-09-03,77
2,US,201313974283,"A ",2013-08-23,2013-08-23,88
3,DE,102009001234,"A ",2009-09-03,2009-09-03,77
900000001,JP,123,D2,9999-12-31,9999-12-31,0""",
    "tls202_appln_title": 'appln_id,appln_title_lg,appln_title\n1,de,"Enzym, stabil"\n2,en,Pump',
    "tls203_appln_abstr": 'appln_id,appln_abstract_lg,appln_abstract\n1,en,"A ""stable""\n enzyme."',
    "tls204_appln_prior": "appln_id,prior_appln_id,prior_appln_seq_nr\n1,3,1",
    "tls206_person": 'person_id,person_name\n5,Acme AG\n6,"Doe, Jane"\n7,"Abel, Zoe"',
    "tls207_pers_appln": "person_id,appln_id,applt_seq_nr,invt_seq_nr\n5,1,1,0\n7,1,0,2\n6,1,2,1",
    "tls209_appln_ipc": "appln_id,ipc_class_symbol\n1,C12N   9/22\n1,A61K  38/46\n2,F04B   1/00",
    "tls224_appln_cpc": "appln_id,cpc_class_symbol\n1,C12N   9/22",
    "tls211_pat_publn": """pat_publn_id,publn_auth,publn_nr,publn_kind,appln_id,publn_date
0,,,,0,9999-12-31
11,EP,2327719,A1,1,2011-06-01
12,EP,2327719,B1,1,9999-12-31
21,US,2015056336,A1,2,2015-02-26
22,US,9000000,B2,2,2016-04-07
900000011,JP,H08179521,"A ",900000001,9999-12-31""",
    "tls212_citation": """pat_publn_id,citn_replenished,citn_id,citn_origin,cited_pat_publn_id,\
cited_appln_id,cited_npl_publn_id
11,0,1,SEA,900000011,0,0
11,55,1,ISR,22,0,0
11,0,2,APP,0,0,ab1
11,0,3,SEA,0,0,ab2
12,0,1,OPP,0,2,0
22,0,1,APP,11,0,0
22,0,2,APP,404,0,0""",
    "tls214_npl_publn": "npl_publn_id,npl_biblio,npl_doi\n0,,\n"
    'ab1,"Doe, Enzymes",10.1000/ABC\nab2,"Roe, Pumps (1999)",',
    "tls215_citn_categ": """pat_publn_id,citn_replenished,citn_id,citn_categ,relevant_claim
11,0,1,X,1
11,0,1,X,2
11,0,1,Y,3
11,55,1,"A  ",0
11,0,3,YAX,0""",
    "tls230_appln_techn_field": "appln_id,techn_field_nr,weight\n1,15,1",
}
ENZYME_CITES = {
    ("EP2327719A1", "JPH08179521A", "XY", "examiner"),
    ("EP2327719A1", "US9000000B2", "A", "examiner"),
    ("EP2327719A1", "doi:10.1000/abc", None, "applicant"),
    ("EP2327719A1", "npl:Roe, Pumps (1999)", "YAX", "examiner"),
    ("EP2327719B1", "US20150056336A1", None, "opponent"),
}
CURRENT = {
    "g_patent": "patent_id|patent_type|patent_date|patent_title|wipo_kind\n9000000|utility|2016-04-07|Pump|B2\n"
    "D674253|design|2013-01-15|Lamp|S1",
    "g_patent_abstract": "patent_id|patent_abstract\n9000000|It pumps.",
    "g_application": "application_id|patent_id|filing_date|series_code\n13974283|9000000|2013-08-23|13",
    "g_foreign_priority": "patent_id|foreign_application_id|filing_date\n9000000|1|2012-10-01\n9000000|2|2012-09-01",
    "g_cpc_current": "patent_id|cpc_sequence|cpc_group\n9000000|10|A01B1/00\n9000000|2|F04B1/00",
    "g_ipc_at_issue": "patent_id|section|ipc_class|subclass|main_group|subgroup\n9000000|F|4|B|9|2",
    "g_claims_2016": "patent_id|claim_sequence|claim_text\n9000000|1|2. Red.\n9000000|0|1. A pump.",
    "g_assignee_disambiguated": "patent_id|assignee_sequence|disambig_assignee_organization\n9000000|0|Acme",
    "g_inventor_disambiguated": "patent_id|disambig_inventor_name_first|disambig_inventor_name_last\n9000000|Jo|Doe",
    "g_us_patent_citation": "patent_id|citation_patent_id|citation_category\n9000000|D519335|cited by examiner",
    "g_us_application_citation": "patent_id|citation_document_number|citation_category\n9000000|20070243625|",
    "g_foreign_citation": "patent_id|citation_application_id|citation_category|citation_country\n"
    "9000000|99/13800|cited by applicant|WO",
    "g_other_reference": "patent_id|other_reference_text\n9000000|Doe, doi:10.1000/x.",
    "g_pct_data": "patent_id|published_or_filed_date|filing_date\n9000000|2001-01-01|2001-01-01",
}
OLD = {
    "patent": "id|number|country|date|abstract|title|kind|num_claims\n"
    "9000000|9000000|US|2016-04-07|It pumps.|Pump|B2|2\n"
    "D674253|D674253|US|2013-01-15|NULL|Lamp|S1|1",
    "application": "id|patent_id|series_code|number|country|date\n13/974283|9000000|13|13974283|US|2013-08-23",
    "foreign_priority": "uuid|patent_id|sequence|kind|number|date|country\nu|9000000|0|national|2|2012-09-01|DE",
    "cpc_current": "uuid|patent_id|group_id|subgroup_id|category|sequence\nu|9000000|F04B|F04B1/00|inventional|0\n"
    "v|9000000|A01B|A01B1/00|additional|1",
    "ipcr": "uuid|patent_id|section|ipc_class|subclass|main_group|subgroup\nu|9000000|F|04|B|9|02",
    "claim": "uuid|patent_id|text|dependent|sequence\nu|9000000|2. Red.|1|2\nv|9000000|1. A pump.|-1|1",
    "assignee": "id|type|name_first|name_last|organization\na|2|NULL|NULL|Acme",
    "patent_assignee": "patent_id|assignee_id\n9000000|a",
    "rawinventor": "uuid|patent_id|inventor_id|name_first|name_last|sequence\nu|9000000|i|Jo|Doe|0",
    "uspatentcitation": "uuid|patent_id|citation_id|country|category|sequence\n"
    "u|9000000|D519335|US|cited by examiner|0",
    "usapplicationcitation": "uuid|patent_id|number|country|category|sequence\nu|9000000|2007/20070243625|US|NULL|0",
    "foreigncitation": "uuid|patent_id|date|number|country|category|sequence\n"
    "u|9000000|1999-03-01|99/13800|WOX|cited by applicant|0",
    "otherreference": "uuid|patent_id|text|sequence\nu|9000000|Doe, doi:10.1000/x.|0",
    "draw_desc_text": "uuid|patent_id|text|sequence\nu|9000000|FIG. 1 shows it.|0",
}


def saved(folder, tables, suffix=".csv"):
    folder.mkdir(exist_ok=True)
    for name, text in tables.items():
        (folder / (name + suffix)).write_text(text.replace("|", "\t") + "\n")
    return folder


def read(path, classes=()):
    with Reading(classes=classes) as reading:
        documents, citations, rejections = gathered([*reading.paths([path]), *reading.rest()])
    assert not rejections
    return {row["id"]: row for row in documents}, {tuple(row.values()) for row in citations}, reading


def test_patstat_is_joined_through_publications(tmp_path, caplog):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        for name, text in PATSTAT.items():
            header, *rows = csv.reader(io.StringIO(text))
            for part, some in enumerate((rows[1::2], rows[::2]), 1):
                csv.writer(written := io.StringIO()).writerows([header, *some])
                archive.writestr(f"{name}_part0{part}.csv", written.getvalue())
    documents, citations, reading = read(tmp_path / "data.zip")
    assert list(documents) == ["EP2327719A1", "EP2327719B1", "US20150056336A1", "US9000000B2"]
    assert {name: value for name, value in documents["EP2327719A1"].items() if value} == {
        "id": "EP2327719A1",
        "kind": "patent",
        "title": "Enzym, stabil",
        "abstract": 'A "stable" enzyme.',
        "language": "en",
        "priority_date": date(2009, 9, 3),
        "filing_date": date(2010, 9, 1),
        "publication_date": date(2011, 6, 1),
        "family_id": "77",
        "classifications": ["C12N9/22", "A61K38/46"],
        "organisations": ["Acme AG", "Doe, Jane"],
        "inventors": ["Doe, Jane", "Abel, Zoe"],
        "other_ids": ["application:EP10179755"],
    }
    assert documents["EP2327719B1"]["publication_date"] is None
    assert documents["US9000000B2"]["other_ids"] == ["application:US13974283"]
    pump = {("US9000000B2", cited, None, "applicant") for cited in ("EP2327719A1", "patstat:publication:404")}
    assert citations == ENZYME_CITES | pump
    assert "1 citations keep PATSTAT's own id" in caplog.text
    assert [name.rpartition("/")[2][:6] for name in reading.skipped] == ["tls230", "tls230"]


def test_the_documented_export_gives_what_the_class_option_does(tmp_path):
    database = sqlite3.connect(":memory:")
    for name, text in PATSTAT.items():
        header, *rows = csv.reader(io.StringIO(text))
        columns = (column + (" INTEGER" if re.search("(appln|pat_publn)_id", column) else "") for column in header)
        database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
        database.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * len(header))})", rows)
    (tmp_path / "subset").mkdir()
    manual = (Path(__file__).parents[1] / "docs" / "patstat.md").read_text()
    for number, statement in enumerate(re.search(r"```sql(.*?)```", manual, re.DOTALL)[1].split(";")):
        if (result := database.execute(statement)).description:
            with (tmp_path / "subset" / f"result{number}.csv").open("w", newline="") as stream:
                csv.writer(stream).writerows([[column[0] for column in result.description], *result])
    documents, citations, reading = read(saved(tmp_path / "whole", PATSTAT), ["c12n 9"])
    assert (list(documents), citations) == (["EP2327719A1", "EP2327719B1"], ENZYME_CITES)
    assert reading.selection.left_out == 2
    assert read(tmp_path / "subset")[:2] == (documents, citations)


@pytest.mark.parametrize(
    ("absent", "cause"),
    [(["tls211_pat_publn"], "without tls211"), (["tls209_appln_ipc", "tls224_appln_cpc"], "no classes")],
)
def test_a_table_that_is_needed_is_named(tmp_path, absent, cause):
    with pytest.raises(InputError, match=cause):
        read(saved(tmp_path, {name: text for name, text in PATSTAT.items() if name not in absent}), ["C12N"])


@pytest.mark.parametrize("tables", [CURRENT, OLD])
def test_both_layouts_of_patentsview(tmp_path, tables):
    documents, citations, reading = read(saved(tmp_path, tables, ".tsv"))
    assert (list(documents), documents["USD674253S"]["abstract"]) == (["US9000000B2", "USD674253S"], None)
    expected = {
        "title": "Pump",
        "abstract": "It pumps.",
        "claims": "1. A pump.\n2. Red.",
        "priority_date": date(2012, 9, 1),
        "filing_date": date(2013, 8, 23),
        "publication_date": date(2016, 4, 7),
        "classifications": ["F04B1/00", "A01B1/00", "F04B9/02"],
        "organisations": ["Acme"],
        "inventors": ["Jo Doe"],
        "other_ids": ["application:US13974283"],
    }
    assert {name: documents["US9000000B2"][name] for name in expected} == expected
    assert {row[1:] for row in citations} == {
        ("USD519335", None, "examiner"),
        ("US20070243625", None, None),
        ("WO1999013800", None, "applicant"),
        ("doi:10.1000/x", None, None),
    }
    assert len(reading.skipped) == 1
    assert list(read(tmp_path, ["F04B9"])[0]) == ["US9000000B2"]


def test_patentsview_tables_may_come_in_separate_runs(corpus, tmp_path):
    folder = saved(tmp_path / "files", CURRENT, ".tsv")
    for name in ("g_us_patent_citation", "g_patent_abstract", "g_patent"):
        corpus.add(folder / f"{name}.tsv", defer_vectors=True)
    [shown] = corpus.show("US9000000B2").to_dicts()
    assert (shown["title"], shown["abstract"], shown["citations"][0]["cited"]) == ("Pump", "It pumps.", "USD519335")
    assert corpus.info()["documents"] == 2


def test_an_own_table_with_a_column_from_patentsview_keeps_its_text(tmp_path):
    saved(tmp_path, {"mine": "patent_id,title,cpc_group\nUS1,Pump,F04B1/00"})
    assert read(tmp_path)[0]["US1"]["title"] == "Pump"


def test_no_batch_parts_a_documents_facts_and_a_bad_row_costs_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "ROWS", 50)
    monkeypatch.setattr(joining, "_FETCHED_ROWS", 7)
    monkeypatch.setattr(table, "CITATION_ROWS", 100)
    numbers = range(9_000_000, 9_000_090)
    patents = "".join(f"\n{n}|{'soon' if n == 9_000_007 else '2016-04-07'}|T{n}" for n in numbers)
    classes = "".join(f"\n{n}|F04B{group}/00" for group in (1, 2, 3) for n in numbers)
    saved(tmp_path, {"a": "patent_id|patent_date|patent_title" + patents, "b": "patent_id|cpc_group" + classes})
    batches = list(read_documents(tmp_path))
    documents, _, [rejection] = gathered(batches)
    assert len(batches) > 3 and [row["id"] for row in documents] == [f"US{n}" for n in numbers]
    assert {len(row["classifications"]) for row in documents} == {3}
    assert "line 9" in rejection.record and "'soon'" in rejection.cause
