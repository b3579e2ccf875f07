"""Records written out here are invented; those of BigQuery and of the Lens's works follow the documented schemas."""

import copy
import gzip
import io
import itertools
import json
from unittest import mock

import pytest
from capped import outcomes
from expected import assert_holds, expected_lines, gathered
from hypothesis import given
from hypothesis import strategies as st

from antecede import Corpus
from antecede.errors import InputError
from antecede.readers import json_stream
from antecede.readers.json_formats import read_known_json
from antecede.readers.text import TextFile

BIGQUERY = {
    "publication_number": "US-2019000001-A1",
    "application_number": "US-201816000002-A",
    "family_id": "555",
    "title_localized": [{"text": "Lüfter", "language": "de"}, {"text": "Fan &amp; duct", "language": "en"}],
    "abstract_localized": [{"text": "Ein  Lüfter.", "language": "de"}],
    "claims_localized": [{"text": "We claim:\n 1 . A fan with\n 2.5 blades.\n\n 2 . The fan.", "language": "en"}],
    "description_localized": [{"text": "One.\n \nTwo.", "language": "en"}],
    "publication_date": "20190103",
    "filing_date": 20180600,
    "priority_date": "0",
    "cpc": [{"code": "F04D25/08"}, {"code": "F04D25/08"}],
    "ipc": [{"code": "F04D 29/00"}],
    "assignee": [],
    "assignee_harmonized": [{"name": "ACME"}],
    "inventor": ["Doe, J"],
    "citation": [
        {"publication_number": "EP-1000000-A1", "npl_text": "", "type": "XY", "category": "SEA"},
        {"publication_number": "JP-H01000001-A", "type": "APP", "category": "A"},
        {"publication_number": "", "npl_text": "Roe, Fans, doi:10.1000/F.", "type": "", "category": "OPP"},
        {"publication_number": "", "application_number": "US-201514000003-A", "category": "APP,APP"},
    ],
}
LENS_WORK = {
    "lens_id": "000-000-000-000-01X",
    "title": "Fans",
    "abstract": "<jats:p>H<sub>2</sub>O</jats:p><jats:p>cools.</jats:p>",
    "date_published": "2013-09-01T00:00:00.000000+00:00",
    "date_published_parts": [2013, 9],
    "external_ids": [{"type": "pmid", "value": "12"}, {"type": "doi", "value": "10.1000/F"}],
    "authors": [{"first_name": "Jane", "last_name": "Doe", "affiliations": [{"name": "Acme"}]}],
    "languages": ["ENG"],
    "references": [{"lens_id": "000-000-000-000-022"}],
}
WRAPPER = {
    "applicationNumberText": "18000001",
    "applicationMetaData": {"inventionTitle": "FAN", "filingDate": "2024-01-02", "firstInventorName": "J Doe"},
    "foreignPriorityBag": [{"filingDate": "2023-01-03"}],
    "assignmentBag": [
        {"conveyanceText": "SECURITY INTEREST", "assigneeBag": [{"assigneeNameText": "BANK"}]},
        {"conveyanceText": "ASSIGNMENT OF ASSIGNORS INTEREST", "assigneeBag": [{"assigneeNameText": "ACME"}]},
    ],
}
PAPER = {
    "paperId": "a" * 40,
    "externalIds": {"ArXiv": "2101.00001", "PubMedCentral": "7", "CorpusId": 5},
    "title": "Fans",
    "references": [{"paperId": "b" * 40}, {"paperId": None, "title": "Old book"}],
    "citations": [{"paperId": "c" * 40}],
}


def work(number, **fields):
    return {"id": f"https://openalex.org/W{number}", "title": f"Work {number}", "authorships": [], **fields}


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def ids(documents):
    return [found["id"] for found in documents]


def cited(citations):
    return [(row["cited"], row["category"], row["cited_by"]) for row in citations]


@pytest.fixture(scope="module")
def batches(tmp_path_factory):
    path = tmp_path_factory.mktemp("json") / "file"

    def batches(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_known_json(TextFile.at(path, "file"))

    return batches


@pytest.fixture(scope="module")
def read(batches):
    return lambda content: gathered(batches(content if isinstance(content, str | bytes) else json.dumps(content)))


@pytest.fixture
def sample(shared):
    def sample(name):
        content = (shared / "formats" / "samples" / name).read_bytes()
        return gzip.decompress(content) if name.endswith(".gz") else content

    return sample


@pytest.mark.parametrize("folder", ["openalex", "semantic-scholar", "lens-json", "uspto-odp", "epo-ops-json"])
def test_expected_lines(shared, sample, batches, folder):
    expected = expected_lines(shared, folder)
    assert expected
    for line in expected:
        assert_holds(line, batches(sample(line["file"].removeprefix("samples/"))))


LAYOUTS = {
    "lines": lambda records: lines(*records),
    "array": json.dumps,
    "indented array": lambda records: json.dumps(records, indent=2),
    "indented one after another": lambda records: "\n".join(json.dumps(one, indent=2) for one in records),
    "page": lambda records: json.dumps({"meta": {"count": 12345}, "results": records, "group_by": [], "n": 12345}),
    "indented page": lambda records: json.dumps({"meta": {}, "results": records}, indent="\t"),
    "a page a line": lambda records: lines(*({"results": [one], "meta": {}} for one in records)),
    "array of pages": lambda records: json.dumps([{"meta": {}, "results": [one]} for one in records]),
}


@given(st.sampled_from(sorted(LAYOUTS)), st.integers(160, 400), st.lists(st.text(max_size=40), min_size=1, max_size=30))
def test_layout_and_block_size_do_not_matter(read, layout, block, notes):
    records = [work(number, note=note) for number, note in enumerate(notes)]
    with mock.patch.object(json_stream, "_BLOCK", block):
        documents, _, rejections = read(LAYOUTS[layout](records))
    assert (ids(documents), rejections) == ([f"openalex:W{number}" for number in range(len(notes))], [])


def test_a_long_page_is_not_held_whole():
    text = json.dumps({"response": {"numFound": 1, "docs": [{"note": "x" * 1000}] * 5000}})
    stream = io.StringIO(text)
    items = iter(json_stream.JsonStream(stream, {"response", "docs"}))
    assert next(items).value == {"response": {"docs": [{"note": "x" * 1000}]}}
    assert stream.tell() < len(text) / 2
    assert sum(1 for _ in items) == 4999


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_cut_anywhere_gives_its_whole_records_and_says_so(read, layout):
    text = LAYOUTS[layout]([work(1), work(2), work(3)])
    for end in range(text.index("W3") - 22, text.index("Work 3") + 20, 3):
        documents, _, [rejection] = read(text[:end])
        assert (ids(documents), "cut short" in rejection.cause) == (["openalex:W1", "openalex:W2"], True)


@pytest.mark.parametrize("layout", ["lines", "indented array", "indented page", "indented one after another"])
@pytest.mark.parametrize("broken", [1, 2, 3])
def test_broken_json_costs_only_its_record(read, layout, broken):
    documents, _, [rejection] = read(LAYOUTS[layout]([work(1), work(2), work(3)]).replace(f'Work {broken}"', "Wo"))
    assert ids(documents) == [f"openalex:W{number}" for number in (1, 2, 3) if number != broken]
    assert "broken JSON" in rejection.cause


def test_rejections_say_where_and_why(read):
    author = {"id": "https://openalex.org/A1", "display_name": "Doe"}
    text = lines(work(1), work(2, title={"a": 1}), work(3, publication_date="03/04/2020"), author, 7)
    documents, _, rejections = read(text + '{"id": "https://op\n' + lines({"message": "Too Many Requests"}, work(8)))
    assert ids(documents) == ["openalex:W1", "openalex:W8"]
    causes = ["unexpected shape", "day or the month", "not an OpenAlex work", "not a JSON object", "broken", "Too Many"]
    for line, (rejection, cause) in enumerate(zip(rejections, causes, strict=True), 2):
        assert rejection.record.startswith(f"line {line}")
        assert cause in rejection.cause


def places(value, path=()):
    inside = value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    for key, item in inside:
        yield (*path, key)
        yield from places(item, (*path, key))


def test_no_shape_of_any_field_costs_more_than_its_record(read, sample):
    lens = json.loads(sample("lens-json/api_patent.json"))["data"][0] | {"description": {"text": "D"}}
    openalex = json.loads(sample("openalex/work_null_title.json")) | {"abstract_inverted_index": {"a": [0]}}
    for record in (BIGQUERY, LENS_WORK, WRAPPER, PAPER, lens, openalex):
        damaged = []
        for (*path, last), odd in itertools.product(places(record), [None, 1e999, "\ud800", [[1]], {"x": {}}]):
            damaged.append(holder := copy.deepcopy(record))
            for key in path:
                holder = holder[key]
            holder[last] = odd
        documents, _, rejections = read(lines(record, *damaged))
        assert len(documents) + len(rejections) == 1 + len(damaged)


@pytest.mark.parametrize(
    ("name", "quoted"), [("openalex-401", "Invalid or missing API key"), ("semantic-scholar-404", "id 0 not found")]
)
def test_a_saved_error_is_quoted(batches, sample, name, quoted):
    with pytest.raises(InputError, match=f"error reply.*{quoted}"):
        batches(sample(f"service-errors/{name}.json"))


@pytest.mark.parametrize(
    "page",
    [
        {"total": 0, "offset": 0},
        {"total": 0, "token": None, "data": []},
        {"total": 0, "max_score": 0, "data": [], "results": 0},
        {"count": 0, "patentFileWrapperDataBag": []},
        {"response": {"numFound": 0, "docs": []}},
    ],
)
def test_an_empty_page_is_no_records(read, page):
    assert read(page) == ([], [], [])


@pytest.mark.parametrize(
    "row",
    [
        {"id": "https://openalex.org/W1", "title": "T", "abstract": "A", "publication_year": 2001, "mine": 1},
        {"id": "openalex:W1", "kind": "paper", "title": "T", "authorships": []},
        {"id": "A", "title": "T", "corpusid": 1, "paperId": "a" * 40, "lens_id": LENS_WORK["lens_id"], "data": []},
        {"id": "A", "title": "T", "message": "hello", "results": []},
        {"paperId": "P1", "title": "T"},
        {"publication_number": "US-1-A", "title": "T", "cpc": [{"code": "A01B"}]},
        {"citing": "A", "cited": "B"},
    ],
)
def test_a_table_is_left_to_the_table_reader(batches, row):
    assert batches(lines(row, row)) is batches(json.dumps([row], indent=1)) is None


def test_an_export_is_not_taken_for_its_source(corpus, tmp_path, batches):
    (source := tmp_path / "source.jsonl").write_text(lines(work(1), PAPER, WRAPPER, BIGQUERY, LENS_WORK))
    corpus.add(source, defer_vectors=True)
    for name in ("out.json", "out.jsonl"):
        corpus.export(tmp_path / name)
        assert "openalex:W1" in (tmp_path / name).read_text()
        assert batches((tmp_path / name).read_bytes()) is None


def test_openalex_abstract_and_ids(read):
    index = {"last": [10**15], "the": [0, 2], "over": [1]}
    known = {"pmid": "https://pubmed.ncbi.nlm.nih.gov/9", "pmcid": "https://www.ncbi.nlm.nih.gov/pmc/articles/8"}
    [found], _, _ = read(work(1, abstract_inverted_index=index, ids=known, doi="https://doi.org/10.1000/A"))
    assert found["abstract"] == "the over the last"
    assert found["other_ids"] == ["doi:10.1000/a", "pmid:9", "pmcid:PMC8"]


def test_semantic_scholar_references_and_citations(read):
    [found], citations, _ = read(PAPER)
    assert [found["id"], *found["other_ids"]] == ["corpusid:5", "s2:" + "a" * 40, "pmcid:PMC7", "arxiv:2101.00001"]
    assert [(row["citing"], row["cited"]) for row in citations] == [
        ("corpusid:5", "s2:" + "b" * 40),
        ("corpusid:5", "npl:Old book"),
        ("s2:" + "c" * 40, "corpusid:5"),
    ]


DATA_SETS = {
    "papers": [{"corpusid": 1, "externalids": {"DOI": "10.1000/A"}, "title": "Fans"}, {"corpusid": 2, "title": "Air"}],
    "abstracts": [{"corpusid": 1, "openaccessinfo": None, "abstract": "They blow."}],
    "citations": [{"citingcorpusid": "1", "citedcorpusid": "2"}, {"citingcorpusid": "1", "citedcorpusid": None}],
}


@pytest.mark.parametrize("order", list(itertools.permutations(DATA_SETS)), ids="-".join)
def test_semantic_scholar_data_sets_join_in_any_order(tmp_path, order):
    corpus = Corpus.open(tmp_path / "corpus", create=True)
    for name in order:
        (tmp_path / name).write_text(lines(*DATA_SETS[name]))
        corpus.add(tmp_path / name, defer_vectors=True)
    [found] = corpus.show("doi:10.1000/a").to_dicts()
    assert (found["title"], found["abstract"], corpus.info()["documents"]) == ("Fans", "They blow.", 2)
    assert [one["cited"] for one in found["citations"]] == ["corpusid:2"]


def test_lens_patents(read, sample):
    [european], citations, _ = read(sample("lens-json/api_patent.json"))
    assert european["claims"].split("\n")[1].startswith("2. A method according to claim 1, wherein: a)")
    assert (european["organisations"], european["language"]) == (["PROGENIKA BIOPHARMA SA"], "en")
    assert ("doi:10.1111/j.1537-2995.2009.02573.x", "XDI", "examiner") in cited(citations)
    (*others, american, world), _, _ = read(sample("lens-json/patents.jsonl"))
    assert american["family_id"] == world["family_id"] not in {found["family_id"] for found in others}
    assert (str(world["priority_date"]), "application:US14591788" in american["other_ids"]) == ("2014-01-07", True)
    assert [claim.partition(". ")[0] for claim in american["claims"].split("\n")] == [str(n) for n in range(1, 11)]
    scanned = world["claims"].split("\n")
    assert (scanned[1][:11], scanned[2][:21], scanned[-1][:12]) == (
        "1. A method",
        "The method of claim 1",
        "10. A method",
    )


def test_lens_works(read):
    [found], citations, _ = read({"total": 1, "data": [LENS_WORK], "results": 1})
    assert [found["id"], *found["other_ids"]] == ["doi:10.1000/f", "lens:000-000-000-000-01X", "pmid:12"]
    assert (found["abstract"], found["publication_period"], found["language"]) == ("H2O cools.", "2013-09", "en")
    assert (found["authors"], found["organisations"]) == (["Jane Doe"], ["Acme"])
    assert cited(citations) == [("lens:000-000-000-000-022", None, None)]


def test_a_file_wrapper_gives_application_and_grant(read, sample):
    documents, _, _ = read(sample("uspto-odp/get_patent.json"))
    assert ids(documents) == ["US20210210819A1", "US11646472"]
    for found in documents:
        assert (found["other_ids"], str(found["priority_date"])) == (["application:US17248024"], "2004-02-06")
        assert (found["classifications"][0], found["organisations"]) == ("H01M50/46", ["PolyPlus Battery Company"])


def test_an_unpublished_application_has_no_publication_date(read):
    [found], _, _ = read(WRAPPER)
    assert (found["id"], found["publication_date"]) == ("application:US18000001", None)
    assert (str(found["priority_date"]), found["organisations"]) == ("2023-01-03", ["ACME"])


def test_enriched_citations(read, sample):
    documents, citations, rejections = read(sample("uspto-odp/enriched_citations.json"))
    assert (documents, rejections) == ([], [])
    assert [row["citing"] for row in citations] == ["application:US15061308", "application:US15062949"]
    assert cited(citations) == [("US20130341529A1", "Y", "examiner"), ("US20130065442A1", "Y", "examiner")]


def test_bigquery(read):
    [found], citations, _ = read(lines(BIGQUERY))
    assert {name: str(value) for name, value in found.items() if value} == {
        "id": "US20190000001A1",
        "kind": "patent",
        "title": "Fan & duct",
        "abstract": "Ein Lüfter.",
        "claims": "1. A fan with 2.5 blades.\n2. The fan.",
        "description": "One.\nTwo.",
        "publication_date": "2019-01-03",
        "filing_period": "2018-06",
        "family_id": "555",
        "classifications": "['F04D25/08', 'F04D29/00']",
        "organisations": "['ACME']",
        "inventors": "['Doe, J']",
        "other_ids": "['application:US16000002']",
        "office": "US",
        "language": "de",
    }
    assert cited(citations) == [
        ("EP1000000A1", "XY", "examiner"),
        ("JPH01000001A", "A", "applicant"),
        ("doi:10.1000/f", None, "opponent"),
        ("application:US14000003", None, "applicant"),
    ]


def test_limits_within_a_cap(tmp_path):
    notes = {
        "larger than": '"' + "x" * 70_000_000 + '"',
        "nested too": "[" * 10**6,
        "lists": "[" + "{}," * 10**7 + "1]",
    }
    for number, note in enumerate(notes.values()):
        text = lines(work(1), work(2, note="?"), work(3)).replace('"?"', note)
        (tmp_path / f"{number}.json").write_text(text)
    for cause, said in zip(notes, outcomes(*sorted(tmp_path.iterdir())), strict=True):
        assert said.startswith("2 read")
        assert cause in said


@pytest.mark.parametrize("depth", [40, 30_000])
@pytest.mark.parametrize("layout", ["{}\n{}\n", "[\n  {},\n  {}\n]"])
def test_a_record_that_is_nested_too_deeply_is_rejected(corpus, tmp_path, depth, layout):
    def record(name, levels):
        return f'{{"id": "{name}", "title": "Pump", "own": {"[" * levels}1{"]" * levels}}}'

    (tmp_path / "deep.json").write_text(layout.format(record("allowed", 39), record("deep", depth)))
    added = corpus.add(tmp_path / "deep.json", defer_vectors=True)
    assert (added.added, ["too deep" in rejection.cause for rejection in added.rejections]) == (1, [True])
