"""Refining a search by marked documents. All records are invented."""

import json

import pytest

from antecede import Citation, Corpus, Document
from antecede.errors import InputError, UnknownIdError

RECORDS = [
    Document("tyre", "Valve for a bicycle tyre", "A stem valve holds air in the inner tube.", family_id="t"),
    Document("tyre-2", "Bicycle tyre valve", "A valve holds air in a tube.", family_id="t"),
    Document("tap", "Tap valve", "A ceramic disc valve mixes hot and cold water."),
    Document("engine", "Engine valve", "A poppet valve is opened by a camshaft."),
    Document("heart", "Heart valve", "A valve with leaflets replaces the aortic valve.", citations=[Citation("sew")]),
    Document("stent", "Aortic prosthesis", "Leaflets of pericardium in a stent are delivered to the heart."),
    Document("sew", "Suturing ring", "A fabric cuff is stitched to tissue."),
    Document("pump", "Air pump", "A piston inflates the inner tube of a bicycle tyre."),
]


@pytest.fixture(scope="module")
def valves(tmp_path_factory):
    corpus = Corpus.open(tmp_path_factory.mktemp("valves"), create=True)
    corpus.add(RECORDS)
    return corpus


@pytest.mark.parametrize("ranking", ["learned", "vector", "keyword"])
def test_what_is_like_a_relevant_document_rises(valves, ranking):
    def place(name, **marks):
        found = valves.search("valve", ranking=ranking, **marks)["id"].to_list()
        return found.index(name) if name in found else len(RECORDS)

    assert place("stent", relevant="heart") < place("stent", relevant="tyre")
    assert place("stent", relevant="heart") < place("pump", relevant="heart")
    assert place("pump", relevant=["tyre"]) < place("stent", relevant=["tyre"])


def test_a_document_that_is_not_relevant_leaves_with_its_family(valves, cli):
    plain = valves.search("valve", ranking="vector")
    hits = json.loads(cli("search", valves.name, "valve", "--not-relevant", "tyre", "--format", "json").stdout)
    assert {hit["id"] for hit in hits} == set(plain["id"]) - {"tyre", "tyre-2"}
    assert "tyre-2" in valves.search("valve", not_relevant="tyre", every_member=True)["id"]
    refined = valves.search("valve", ranking="vector", not_relevant="tyre").join(plain, "id")
    assert refined.sort(refined["score"] - refined["score_right"])["id"][0] == "pump"


def test_relevant_documents_are_a_query_by_themselves(valves):
    assert set(valves.search(relevant="heart", top=3)["id"]) == {"heart", "stent", "sew"}


def test_marks_that_make_no_sense_name_the_cause(valves):
    with pytest.raises(InputError, match="tap is marked both"):
        valves.search("valve", relevant="tap", not_relevant="tap")
    with pytest.raises(InputError, match="refine a query"):
        valves.search(not_relevant="tap")
    with pytest.raises(UnknownIdError):
        valves.search("valve", relevant="none")
