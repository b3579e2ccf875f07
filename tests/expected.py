"""Holding a reader to the lines of `formats/expected.jsonl`."""

import json

import polars as pl

from antecede.documents.ids import identify


def expected_lines(shared, *folders):
    lines = map(json.loads, (shared / "formats" / "expected.jsonl").read_text("utf-8").splitlines())
    return [line for line in lines if not folders or line["file"].split("/")[1] in folders]


def gathered(batches):
    """Documents, citations and rejections."""
    batches = list(batches)
    documents = [row for batch in batches for row in batch.documents.iter_rows(named=True)]
    citations = [row for batch in batches for row in batch.citations.iter_rows(named=True)]
    return documents, citations, [rejection for batch in batches for rejection in batch.rejections]


def keys(document):
    return {identify(name).key for name in (document["id"], *(document["other_ids"] or ()))}


def assert_holds(line, batches):
    documents, citations, rejections = gathered(batches)
    assert not rejections
    granted = 1 if "granted_as" in line else 0  # one file wrapper stands for the application and its grant
    assert len(documents) == line["records"] + granted
    if not documents:
        return
    schemes = {"id": "", "doi": "doi:", "pmid": "pmid:", "corpus_id": "corpusid:", "paper_id": "s2:"}
    names = {identify(f"{scheme}{line[key]}").key for key, scheme in schemes.items() if key in line}
    found = next(d for d in documents if (names <= keys(d) if names else d["title"] == line["title"]))
    if "id" in line:
        assert identify(found["id"]).key == identify(line["id"]).key
    for name in ("title", "family_id", "publication_date", "filing_date"):
        if name in line:
            assert (found[name] and str(found[name])) == line[name]
    if "abstract_starts" in line:
        assert (found["abstract"] and found["abstract"][:40]) == line["abstract_starts"]
    if "year" in line:
        assert int(str(found["publication_date"] or found["publication_period"] or found["year"])[:4]) == line["year"]
    if granted:
        [grant] = [d for d in documents if identify(d["id"]).number == line["granted_as"]]
        assert str(grant["publication_date"]) == line["grant_date"]
    _assert_citations(line, [row for row in citations if row["citing"] == found["id"]])


def _assert_citations(line, made):
    counts = {
        "citations": len(made),
        "patent_citations": sum(not row["cited"].startswith(("npl:", "doi:", "pmid:")) for row in made),
        "examiner_citations": sum(row["cited_by"] == "examiner" for row in made),
    }
    assert {name: counts[name] for name in counts if name in line} == {n: line[n] for n in counts if n in line}
    for cited, letters in (line.get("categories", {}) | line.get("npl_categories", {})).items():
        given = pl.Series([row["category"] for row in made if identify(row["cited"]).key == identify(cited).key])
        assert set(given.cast(pl.String).str.join("").item()) == set(letters), cited
