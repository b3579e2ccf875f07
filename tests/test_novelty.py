import itertools
import math
import random
from collections import Counter
from datetime import date

import numpy as np
import polars as pl
import pyreadstat
import pytest
from placed import paired
from polars.testing import assert_frame_equal

import antecede
from antecede import Corpus, Document
from antecede.analysis import new_words
from antecede.analysis.provenance import record_of
from antecede.errors import CorpusError, InputError

BACKWARD = [
    "nearest_id",
    "nearest_distance",
    "earlier_families",
    "backward_similarity",
    "backward_families",
    "new_words",
    "new_bigrams",
    "new_pairs",
]


def patent(name, filed, title, **more):
    return Document(name, title, kind="patent", filing_date=filed, **more)


def by_id(table):
    return {row["id"]: row for row in table.to_dicts()}


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    documents = [
        (patent("a", "2000-06-01", "pump valv"), [1, 0]),
        (patent("b", "2001-03-01", "pump rotor", family_id="F"), [0.6, 0.8]),
        (patent("c", "2002-03-01", "rotor magnet"), [0, 1]),
        (patent("d", "2002-09-01", "magnet, valv rotor"), [0.8, 0.6]),
        (patent("b2", "2002-12-01", "pump rotor gasket", family_id="F"), [0.6, 0.8]),
        (patent("e", "2003-01-01", "magnet gasket"), [-1, 0]),
        (Document("undated", "pump", kind="patent"), [1, 0]),
    ]
    return paired(tmp_path_factory.mktemp("worked"), documents)


def test_similarity_by_hand(worked):
    rows = by_id(antecede.novelty(worked, back=1, forward=1))
    # Nothing precedes 2000, so terms weigh alike, and a and b share one of two.
    assert rows["b"]["backward_similarity"] == pytest.approx(0.5)
    assert rows["a"]["forward_similarity"] == pytest.approx(0.5)
    # One document precedes 2001: its terms weigh ln(3/2), and others ln(3).
    old, new = math.log(3 / 2), math.log(3)
    b_c = new**2 / math.hypot(old, new) / math.hypot(new, new)
    b_d = new**2 / math.hypot(old, new) / math.hypot(new, old, new)
    assert rows["c"]["backward_similarity"] == pytest.approx(b_c)
    assert rows["b"]["forward_similarity"] == pytest.approx(b_c + b_d)
    assert rows["b"]["similarity_ratio"] == pytest.approx((b_c + b_d) / 0.5)
    assert (rows["b"]["forward_families"], rows["e"]["backward_families"]) == (2, 2)
    # All that precedes b2 in its window is its own family.
    assert [rows["b2"][name] for name in ("backward_similarity", "backward_families")] == [0, 0]
    assert rows["b2"]["similarity_ratio"] is None
    assert rows["a"]["backward_similarity"] is rows["e"]["forward_similarity"] is None


def test_vectors_by_hand(worked):
    rows = by_id(antecede.novelty(worked, back=2, forward=1, measure="cosine"))
    assert rows["d"]["backward_similarity"] == pytest.approx(0.8 + 0.96)
    assert rows["d"]["forward_similarity"] == pytest.approx(-0.8)
    assert rows["b2"]["backward_similarity"] == pytest.approx(0.6)
    assert rows["b"]["backward_similarity"] is None
    nearest = {
        name: (row["nearest_id"], row["nearest_distance"], row["earlier_families"]) for name, row in rows.items()
    }
    assert nearest["a"] == nearest["undated"] == (None, None, None)
    assert nearest["b"] == ("a", pytest.approx(0.4), 1)
    assert nearest["b2"] == ("d", pytest.approx(0.04, abs=1e-6), 3)
    assert nearest["e"] == ("c", pytest.approx(1), 4)


def test_new_words_by_hand(worked):
    table = antecede.novelty(worked, back=1, forward=1)
    names = [f"new_{kind}{part}" for kind in ("words", "bigrams", "pairs") for part in ("", "_reuse")]
    assert {name: tuple(counts) for name, *counts in table.select("id", *names).rows()} == {
        "a": (None,) * 6,
        "b": (1, 2, 1, 0, 1, 0),  # c and d take up rotor
        "c": (1, 2, 1, 0, 1, 1),  # d has rotor and magnet, but not side by side
        "d": (0, 0, 1, 0, 2, 0),  # a comma parts magnet from valv
        "b2": (1, 1, 2, 0, 3, 0),  # only its own family had said pump rotor
        "e": (0, None, 1, None, 1, None),
        "undated": (None,) * 6,
    }


def invented(seed, count=70):
    """Few words, days and families, so that ties, copies and families joined by a later document all occur."""
    draw = random.Random(seed)
    words = [f"w{letter}x" for letter in "abcdefghijklmnopqrstuvw"]
    texts = [" ".join(draw.choices(words[: 6 + number // 3], k=draw.randint(1, 5))) for number in range(count)]
    documents = []
    for number in range(count):
        year = 2000 + number * 9 // count
        filed = draw.choice([f"{year}", f"{year}-03", f"{year}-03-05", f"{year}-03-05", f"{year}-11-30"])
        text = draw.choice(texts[: number + 1]) if draw.random() < 0.25 else texts[number]
        family = draw.choice([None, str(draw.randrange(count // 4))])
        vector = np.random.default_rng(list(text.encode())).normal(size=4)
        abstract = text + " the" * 30  # long enough to be no coincidence
        documents.append((patent(f"n{number:03}", filed, None, abstract=abstract, family_id=family), vector))
    return documents


def naive(documents, back, forward):
    """Every pair, straight from the definitions."""
    from antecede.documents import PartialDate

    dates = {d.id: PartialDate.parse(d.filing_date) for d, _ in documents}
    year = {name: when.year for name, when in dates.items()}
    order = sorted(dates, key=lambda name: (dates[name].last_day, name))
    words = {d.id: d.abstract.replace(" the", "").split() for d, _ in documents}
    family = {d.id: d.family_id or d.id for d, _ in documents}
    vectors = {d.id: vector / np.linalg.norm(vector) for d, vector in documents}

    def firsts(until):
        first = {name: name for name in order if year[name] <= until}
        for a, b in itertools.combinations(first, 2):
            if family[a] == family[b] or words[a] == words[b]:
                keep, drop = sorted((first[a], first[b]), key=order.index)
                first = {name: keep if value == drop else value for name, value in first.items()}
        return first

    known = {until: firsts(until) for until in range(1999, 2009)}

    def cosine(a, b):
        before = set(known[min(year[a], year[b]) - 1].values())
        x, y = (
            {
                w: n * math.log((len(before) + 2) / (1 + sum(w in words[p] for p in before)))
                for w, n in Counter(words[d]).items()
            }
            for d in (a, b)
        )
        return sum(x[w] * y.get(w, 0) for w in x) / math.hypot(*x.values()) / math.hypot(*y.values())

    features = {
        "words": set,
        "bigrams": lambda text: set(itertools.pairwise(text)),
        "pairs": lambda text: set(itertools.combinations(sorted(set(text)), 2)),
    }
    for name in order:
        then, now = known[year[name]], known[2008]
        earlier = [o for o in then if dates[o].last_day < dates[name].first_day and then[o] != then[name]]
        behind = [o for o in set(then.values()) - {then[name]} if 0 < year[name] - year[o] <= back]
        ahead = [o for o in set(now.values()) - {now[name]} if 0 < year[o] - year[name] <= forward]
        has_past, has_future = year[name] - back >= 2000, year[name] + forward <= 2008
        row = {
            "id": name,
            "nearest_distance": min((1 - vectors[name] @ vectors[o] for o in earlier), default=None),
            "earlier_families": len({then[o] for o in earlier}) or None,
            "backward_similarity": sum(cosine(name, o) for o in behind) if has_past else None,
            "backward_families": len(behind) if has_past else None,
            "forward_similarity": sum(cosine(name, o) for o in ahead) if has_future else None,
            "forward_families": len(ahead) if has_future else None,
        }
        for kind, of in features.items():
            new = of(words[name]).difference(*(of(words[o]) for o in earlier))
            users = [o for o in order if now[o] != now[name] and year[o] <= year[name] + forward]
            reuse = {(feature, now[o]) for o in users for feature in new & of(words[o])}
            row[f"new_{kind}"] = len(new) if has_past else None
            row[f"new_{kind}_reuse"] = len(reuse) if has_past and has_future else None
        yield row


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_every_pair_worked_out(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(new_words, "USES_PER_SHARE", 40)
    documents, back, forward = invented(seed), 1 + seed % 3, 3 - seed % 2
    found = antecede.novelty(paired(tmp_path, documents), back=back, forward=forward)
    expected = pl.DataFrame(list(naive(documents, back, forward)), infer_schema_length=None).sort("id")
    assert_frame_equal(found.select(expected.columns), expected, check_dtypes=False, abs_tol=1e-5)


@pytest.mark.parametrize("measure", ["tfidf", "cosine"])
def test_later_documents_change_no_backward_measure(tmp_path, measure):
    documents = invented(7)
    early = [(document, vector) for document, vector in documents if document.filing_date < "2005"]
    before = antecede.novelty(paired(tmp_path / "early", early), back=2, measure=measure)
    after = antecede.novelty(paired(tmp_path / "all", documents), back=2, measure=measure).head(len(early))
    assert after["family"].n_unique() < before["family"].n_unique()  # later documents did join some
    assert before["backward_similarity"].count() > 20
    assert_frame_equal(before.select(BACKWARD), after.select(BACKWARD), check_exact=True)


def test_filters_choose_the_rows_and_within_the_comparison(worked):
    whole = by_id(antecede.novelty(worked, back=1))
    assert by_id(antecede.novelty(worked, back=1, must="magnet")) == {name: whole[name] for name in "cde"}
    within = by_id(antecede.novelty(worked, back=1, must="magnet", within=True))
    assert [within[name]["nearest_id"] for name in "cde"] == [None, "c", "c"]
    assert within["c"]["new_words"] is None


def test_one_field_dates_the_patents(corpus, caplog):
    dates = {"filing_date": "2005-01-01", "priority_date": "2004-01-01"}
    corpus.add(
        [
            Document("both", "pump", kind="patent", **dates),
            Document("priority only", "valve", kind="patent", priority_date="2001-02-03", publication_date="2009"),
            Document("paper", "rotor", kind="paper", year=2002),
            Document("no text", kind="patent", **dates),
        ],
        defer_vectors=True,
    )
    table = antecede.novelty(corpus)
    assert record_of(table)["date_field"] == "priority for patents, publication for the rest"
    assert table.select("id", "date_field", "date", "year", "terms").rows() == [
        ("both", "priority", date(2004, 1, 1), 2004, 1),
        ("no text", "priority", date(2004, 1, 1), 2004, None),
        ("paper", "publication", None, 2002, 1),
        ("priority only", "priority", date(2001, 2, 3), 2001, 1),
    ]
    assert table["nearest_distance"].count() == 0
    assert "3 documents have no vectors" in caplog.text
    assert "choose shorter windows" in caplog.text
    assert antecede.novelty(corpus, date="filing")["year"].to_list() == [2005, 2005, 2002, None]
    assert "1 of 3 documents have no date" in caplog.text
    for needs_vectors in ({"measure": "cosine"}, {"only": "nearest"}):
        with pytest.raises(CorpusError, match="no vectors"):
            antecede.novelty(corpus, **needs_vectors)
    with pytest.raises(CorpusError, match="only patents have a filing date"):
        antecede.novelty(corpus, date="filing", kind="paper", within=True)


def test_another_language_is_not_novelty(corpus):
    german = "Eine Pumpe mit einem Ventil und einem Rotor, der in einem Gehäuse gelagert ist. " * 2
    documents = [patent("a", "2000", "pump"), patent("de", "2001", None, abstract=german), patent("b", "2002", "rotor")]
    corpus.add(documents, defer_vectors=True)
    table = antecede.novelty(corpus, back=1, only=["words", "similarity"])
    assert table.select("id", "new_words", "backward_families").rows()[1:] == [("b", 1, 0), ("de", None, None)]


def test_what_is_lacking_is_named(corpus, worked):
    corpus.add([Document("a", "pump", kind="patent")], defer_vectors=True)
    with pytest.raises(CorpusError, match="needs dates"):
        antecede.novelty(corpus)
    corpus.add([Document("b", "valve", kind="paper", year=2001)], defer_vectors=True)
    assert antecede.novelty(corpus)["year"].to_list() == [None, 2001]
    with pytest.raises(CorpusError, match="no patent has a priority date; choose filing"):
        antecede.novelty(worked, date="priority")
    for wrong in (
        {"date": "grant"},
        {"back": 0},
        {"forward": 1.5},
        {"measure": "sao"},
        {"only": "x"},
        {"office": "EP"},
    ):
        with pytest.raises(InputError):
            antecede.novelty(worked, **wrong)


def test_command_writes_a_data_set_for_stata(cli, demo, tmp_path):
    done = cli("novelty", demo.name, "--back", 2, "--forward", 2, "-o", tmp_path / "novelty.dta")
    assert done.returncode == 0
    table = antecede.novelty(Corpus.open(demo.name), back=2, forward=2)
    read, _ = pyreadstat.read_dta(tmp_path / "novelty.dta", output_format="polars")
    assert read.columns == table.columns
    assert 0 < table["similarity_ratio"].count() < len(table) == 100
    assert read["similarity_ratio"].to_list() == table["similarity_ratio"].to_list()
    record = record_of(tmp_path / "novelty.dta")
    assert record == record_of(table)
    assert record["model"] == demo.info()["model"]
    assert record["date_field"] in done.stderr
    top = table.sort("similarity_ratio", nulls_last=True, descending=True)["id"][0]
    assert top in cli("novelty", demo.name, "--back", 2, "--forward", 2).stdout.splitlines()[1]
