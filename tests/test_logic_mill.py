import re

import graphql
import numpy as np
import polars as pl
import pytest
from conftest import DEMO
from serving import copied, served

import antecede
from antecede import Corpus, Document

TITLE, ABSTRACT = "Kettle pack", "The cells sit in a boiling dielectric liquid."
PARTS = [{"key": "title", "value": TITLE}, {"key": "abstract", "value": ABSTRACT}]
PAPER = Document("doi:10.5555/Invented.W", "Boiling cells", kind="paper", other_ids=["openalex:W77", "pmid:5"])
SEARCH = """query q($data: [EncodeDocumentPart], $indices: [String], $amount: Int, $model: String!) {
  encodeDocumentAndSimilaritySearch(data: $data, indices: $indices, amount: $amount, model: $model) {
    id index score document { id publNo PatspecterEmbedding } } }"""
DOCUMENTS = """query q($data: [DatabaseSearchDocument]) { Documents(data: $data) {
  id index title url type doi pubmed isRetracted publicationDate publNo applnAuth
  PaecterEmbedding Specter2Embedding } }"""


@pytest.fixture(scope="module")
def server(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphql")
    Corpus.open(copied(demo, folder)).add(PAPER)
    other = Corpus.open(folder / "other", create=True)
    other.add(Document("ZZ1000101A1", "Marmalade press", family_id="F001"), precision="fp32")
    with served(folder / "served", "--map-model", f"paecter={other.name}") as running:
        yield running


@pytest.fixture
def ask(server):
    with server.client() as client:
        yield lambda query, **variables: client.post("graphql/", json={"query": query, "variables": variables})


def data(reply):
    assert reply.status_code == 200 and "errors" not in reply.json(), reply.text
    return next(iter(reply.json()["data"].values()))


def test_the_schema_takes_whatever_logic_mills_does(ask, shared):
    theirs = graphql.build_schema(re.search(r"```graphql(.*?)```", (shared / "LOGIC_MILL_API.md").read_text(), re.S)[1])
    ours = graphql.build_client_schema(ask(graphql.get_introspection_query()).json()["data"])
    assert graphql.find_breaking_changes(theirs, ours) == []


def test_a_query_may_come_in_the_url_with_or_without_the_slash(server):
    for method in ("GET", "POST"):
        for path in ("graphql", "graphql/"):
            assert server.client().request(method, path, params={"query": "{Version}"}).json() == {
                "data": {"Version": "0.1"}
            }


def test_indices_count_families_and_papers(ask):
    table = pl.read_ndjson(DEMO / "documents.jsonl")
    sizes = {
        index["name"]: index["amountOfDocuments"] for index in data(ask("{IndicesNames {name amountOfDocuments}}"))
    }
    assert sizes["patents"] == table.filter(kind="patent").select(pl.coalesce("family_id", "id")).n_unique()
    assert sizes["publications"] == len(table.filter(kind="paper")) + 1


def test_documents_keep_order_and_repeats_and_answer_to_aliases(ask):
    wanted = [
        ("publications", "10.5555/invented.w"),
        ("patents", "ZZ 1000101 A1"),
        ("publications", "W77"),
        ("patents", "F001"),
    ]
    paper, patent, *again = data(ask(DOCUMENTS, data=[{"index": index, "id": name} for index, name in wanted]))
    assert again == [paper, patent]
    assert (len(paper.pop("Specter2Embedding")), len(patent["PaecterEmbedding"]), patent["Specter2Embedding"]) == (
        384,
        384,
        [],
    )
    assert paper == {
        **{"id": "W77", "index": "publications", "title": "Boiling cells", "url": "https://openalex.org/works/W77"},
        **{"type": "article", "doi": "10.5555/invented.w", "pubmed": "https://pubmed.ncbi.nlm.nih.gov/5"},
        **{"isRetracted": False, "publicationDate": None, "publNo": [], "applnAuth": [], "PaecterEmbedding": []},
    }
    assert (patent["id"], patent["type"], patent["doi"], "ZZ1000101A1" in patent["publNo"]) == ("F001", "", "", True)
    assert patent["url"] == "https://worldwide.espacenet.com/patent/search?q=ZZ1000101A1"


def test_an_unknown_id_costs_only_its_own_row(ask):
    wanted = [
        {"index": "patents", "id": "W77"},
        None,
        {"index": "absent", "id": "x"},
        {"index": "patents", "id": "F002"},
    ]
    reply = ask(DOCUMENTS, data=wanted).json()
    assert [row and row["id"] for row in reply["data"]["Documents"]] == [None, None, None, "F002"]
    assert [error["path"] for error in reply["errors"]] == [["Documents", place] for place in range(3)]


def test_search_is_the_vector_ranking_for_each_index(ask, server):
    reply = ask(SEARCH, data=PARTS, indices=["patents", "publications"], amount=5, model="patspecter")
    hits, corpus = data(reply), Corpus.open(server.folder)
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)
    for index, kind in (("patents", "patent"), ("publications", "paper")):
        expected = corpus.search(f"{TITLE}. {ABSTRACT}", ranking="vector", kind=kind, top=5)
        own = [hit for hit in hits if hit["index"] == index]
        assert [hit["id"] for hit in own] == [
            family or name.replace(PAPER.id, "W77") for name, family in expected.select("id", "family_id").rows()
        ]
        assert [2 * hit["score"] - 1 for hit in own] == pytest.approx(expected["score"].to_list(), abs=1e-5)
    assert np.array([hit["document"]["PatspecterEmbedding"] for hit in hits]).shape == (10, 384)
    assert "granite" in reply.json()["extensions"]["antecede"]["models"]["patspecter"]


def test_a_stored_document_finds_itself_and_extras_narrow_the_search(ask):
    query = '{SimilaritySearch(index: "patents", id: "ZZ1000120A1", indices: ["patents"], model: "patspecter" EXTRA) {score document {publNo abstract publicationDate familyCPCClasses}}}'  # noqa: E501
    hits = data(ask(query.replace("EXTRA", "")))
    assert (len(hits), hits[0]["score"], "ZZ1000120A1" in hits[0]["document"]["publNo"]) == (25, pytest.approx(1), True)
    for ranking in ("vector", "learned"):
        narrow = [
            hit["document"]
            for hit in data(ask(query.replace("EXTRA", f'before: "2012" classes: "H01M" ranking: {ranking}')))
        ]
        assert narrow and all(record["publicationDate"] < "2012" and record["abstract"] for record in narrow)
        assert all(any(code.startswith("H01M") for code in record["familyCPCClasses"]) for record in narrow)


def test_a_mapped_model_is_answered_from_its_own_corpus(ask):
    assert [hit["id"] for hit in data(ask(SEARCH, data=PARTS, amount=500, model="paecter"))] == ["F001"]
    assert (
        "no model"
        in ask(SEARCH, data=PARTS, model="sentence-transformers/all-MiniLM-L6-v2").json()["errors"][0]["message"]
    )


def test_encoding_and_scores_are_numpys(ask):
    texts = pl.DataFrame({"id": ["b", "a"], "title": [TITLE, "Gear pump"], "abstract": [ABSTRACT, None]})
    vectors = antecede.encode(texts)["vector"].to_numpy().astype(float)
    items = [
        {"id": "b", "parts": [*PARTS, {"key": "body", "value": "x"}]},
        {"id": "a", "parts": {"key": "title", "value": "Gear pump"}},
    ]
    one = 'query q($data: EncodeObject) {encodeDocument(data: $data, model: "patspecter")}'
    many = 'query q($data: [EncodeObject]) {encodeDocuments(data: $data, model: "patspecter") {id embedding}}'
    assert data(ask(one, data=items[0])) == vectors[0].tolist()
    assert data(ask(many, data=items)) == [
        {"id": name, "embedding": row} for name, row in zip("ba", vectors.tolist(), strict=True)
    ]
    assert len(data(ask(many, data=items[0]))) == 1
    matrix = """query q($data: [EncodeObject], $metric: similarityMetric) {encodeDocumentAndSimilarityCalculation(
      data: $data, similarityMetric: $metric, model: "patspecter") {similarities xs {id} ys {id}}}"""
    apart = vectors[0] - vectors[1]
    for metric, expected in {
        None: vectors[0] @ vectors[1],
        "l1": abs(apart).sum(),
        "l2": np.linalg.norm(apart),
    }.items():
        found = data(ask(matrix, data=items, metric=metric))
        assert (found["similarities"][0][1], found["xs"]) == (
            pytest.approx(expected, abs=1e-6),
            [{"id": "b"}, {"id": "a"}],
        )


def test_pair_scores_echo_their_input(ask, server):
    query = """query q($data: [RetrievalSimilarityObject]) {retrieveDocumentAndSimilarityCalculation(
      data: $data, model: "patspecter") {sourceIndex sourceId targetIndex targetId score}}"""
    pair = {"sourceIndex": "patents", "sourceId": "ZZ1000101A1", "targetIndex": "publications", "targetId": "W77"}
    reply = ask(query, data=[pair, pair | {"targetId": "W1"}]).json()
    cosine = antecede.compare(Corpus.open(server.folder), pl.DataFrame({"a": ["ZZ1000101A1"], "b": [PAPER.id]}))[
        "cosine"
    ][0]
    rows = reply["data"]["retrieveDocumentAndSimilarityCalculation"]
    assert rows == [pair | {"score": pytest.approx(cosine, abs=1e-6)}, pair | {"targetId": "W1", "score": None}]
    assert "W1" in reply["errors"][0]["message"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("{" + " ".join(f"a{n}: Version" for n in range(21)) + "}", "aliases"),
        ("{" + "a {" * 20 + "b" + "}" * 21, "levels"),
        ("{" + "a {" * 20_000 + "b" + "}" * 20_001, "nested"),
        ("{...F0} " + " ".join(f"fragment F{n} on Query {{...F{n + 1} ...F{n + 1}}}" for n in range(40)), "fields"),
        ("{...F} fragment F on Query {...F}", "fields"),
        ('{SimilaritySearch(index: "patents", id: "F001", amount: 1001) {id}}', "amount"),
        ("{Documents(data: [" + "{}" * 10_001 + "]) {id}}", "10,000 ids"),
        ("{Versoin}", "Versoin"),
        ("mutation {embedDocument}", "mutation"),
        ("{", "Syntax"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_past_a_limit_or_wrong_is_refused(ask, query, cause):
    reply = ask(query)
    assert (reply.status_code, cause in reply.json()["errors"][0]["message"]) == (400, True), reply.text


@pytest.mark.parametrize(
    "body", [b"", b"[1]", b"\xff", b'{"query": 1}', b'{"query": "{Version}", "variables": "["}', b"[" * 99_999], ids=len
)
def test_a_body_that_is_no_request_is_refused(server, body):
    assert server.client().post("graphql", content=body).status_code == 400
