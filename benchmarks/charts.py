"""Claim charts and overlap: splitting, matching, the removal of an element, and time.

    python -m benchmarks.charts [splitting] [matching] [descriptions] [removal] [time]

Queries are patents whose id has an odd CRC-32. The rules and thresholds were chosen on the others.
"""

import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import mannwhitneyu

from antecede import AntecedeError, overlap, readers
from antecede.analysis.claims.matching import MATCHED, PARTLY, Matcher, Sought
from antecede.analysis.claims.products import finely_cut, written_passages
from antecede.analysis.claims.references import PASSAGES_TRIED
from antecede.documents.claim_elements import own_elements
from antecede.documents.claims import parse_claims
from antecede.documents.quotes import passages_of
from antecede.encoder.cache import cache_folder
from benchmarks import shared

SETS = ("hair_dryer", "ultrasound", "pap2pat")
HALF = 1
QUERIES = 60
COMPARED = 4
# "wherein" or "(a)" may fall on either side of a boundary.
TOLERANCE = 12
SAMPLES = shared.DATA.parent / "formats" / "samples"
NO_TEXT = dict.fromkeys(("id", "title", "abstract", "claims", "description"))


def documents(name: str) -> dict[str, dict[str, Any]]:
    return {row["id"]: row for row in pl.read_parquet(shared.data(name)).iter_rows(named=True)}


def first_claim(matcher: Matcher, document: dict[str, Any]) -> list[Sought]:
    claim = next((claim for claim in parse_claims(document["claims"] or "") if claim.independent), None)
    return matcher.sought(own_elements(claim), document["id"]) if claim and claim.text[:40].isascii() else []


def queries(matcher: Matcher, held: list[dict[str, Any]], count: int) -> Iterator[tuple[dict[str, Any], list[Sought]]]:
    own_half = [row for row in held if row["claims"] and zlib.crc32(row["id"].encode()) % 2 == HALF]
    for document in random.Random(0).sample(own_half, min(count, len(own_half))):
        if sought := first_claim(matcher, document):
            yield document, sought


def judged(matcher: Matcher, sought: list[Sought], compared: list[dict[str, Any]]) -> pl.DataFrame:
    """Cells as a chart has them, with the best share of words alone beside each score."""
    passages = passages_of(pl.DataFrame([NO_TEXT | row for row in compared], dict.fromkeys(NO_TEXT, pl.String)))
    shares = matcher.shares(sought, passages)
    cells = matcher.judge(sought, passages, shares, PASSAGES_TRIED)
    rows = passages.with_row_index().group_by("id", maintain_order=True).agg("index")["index"]
    return cells.with_columns(words=np.concatenate([shares[:, own.to_numpy()].toarray().max(axis=1) for own in rows]))


def auc(cells: pl.DataFrame, better: str, worse: str, column: str = "score") -> float | None:
    """Of documents by their mean over the elements. Each query's pairs are its own, and queries count alike."""
    scores = cells.group_by("query", "role", "id").agg(pl.col(column).mean())
    each = []
    for one in scores.partition_by("query"):
        high, low = (one.filter(role=role)[column] for role in (better, worse))
        each += [mannwhitneyu(high, low).statistic / len(high) / len(low)] if len(high) and len(low) else []
    return float(np.mean(each)) if each else None


def splitting() -> None:
    held = {name: documents(name) for name in SETS}
    rows = []
    for name, patent, start, end, starts in pl.read_csv(
        Path(__file__).with_name("claim_elements.csv"), schema_overrides={"element_starts": pl.String}
    ).iter_rows():
        listing, wanted = held[name][patent]["claims"], [int(offset) for offset in starts.split()]
        claim = next(claim for claim in parse_claims(listing) if claim.start >= start)
        ours = [element.start for element in own_elements(claim)[1:]]
        marks = [found.end() for found in re.compile(r"[:;]\s*(?:and )?").finditer(listing, start, end)]
        for method, found in (("Antecede", ours), ("at colons and semicolons", marks)):
            right = sum(any(abs(one - label) <= TOLERANCE for one in found) for label in wanted)
            rows.append((method, right, len(found), len(wanted), right == len(found) == len(wanted)))
    counts = pl.DataFrame(rows, ["method", "right", "found", "labelled", "whole claims right"], orient="row")
    right, found, labelled = pl.col("right"), pl.col("found"), pl.col("labelled")
    totals = counts.group_by("method", maintain_order=True).sum()
    print("Starts of elements in 50 model-labelled claims")
    print(totals.with_columns(precision=right / found, recall=right / labelled, f1=2 * right / (found + labelled)))


def matching() -> None:
    held, rows = {name: documents(name) for name in SETS}, []
    for name in SETS:
        draw = random.Random(1)
        citations = pl.read_parquet(shared.data(name, "citations"))
        own = list(held[name].values())
        # Few documents serve all queries, so that few passages need encoding.
        field = draw.sample([row for row in own if row["claims"]], 40)
        others = [row for other in SETS if other != name for row in draw.sample(list(held[other].values()), 40)]
        others = [row for row in others if row["claims"]]
        parts = []
        with shared.corpus(name).engine() as engine:
            matcher = Matcher(engine)
            for query, sought in queries(matcher, own, QUERIES):
                cites = set(citations.filter(citing=query["id"])["cited"])
                linked = {query["id"], *cites, *citations.filter(cited=query["id"])["citing"]}
                cited = [
                    held[name][other] for other in sorted(cites & held[name].keys()) if held[name][other]["claims"]
                ]
                uncited = [row for row in field if row["id"] not in linked and row["abstract"] != query["abstract"]]
                roles = {
                    "own": [{"id": query["id"], "abstract": query["abstract"]}],
                    "cited": draw.sample(cited, min(COMPARED, len(cited))),
                    "uncited": draw.sample(uncited, COMPARED),
                    "unrelated": draw.sample(others, COMPARED),
                }
                role_of = {row["id"]: role for role, compared in roles.items() for row in compared}
                cells = judged(matcher, sought, [row for compared in roles.values() for row in compared])
                parts.append(cells.with_columns(query=pl.lit(query["id"]), role=pl.col("id").replace_strict(role_of)))
        cells = pl.concat(parts)
        row: dict[str, Any] = {"set": name, "queries": len(parts)}
        for better, worse in (("own", "unrelated"), ("own", "uncited"), ("cited", "uncited")):
            row[f"AUC {better}/{worse}"] = auc(cells, better, worse)
            row[f"words alone {better}/{worse}"] = auc(cells, better, worse, "words")
        for role in ("own", "cited", "uncited", "unrelated"):
            row[f"elements matched, {role}"] = (cells.filter(role=role)["score"] >= MATCHED).mean()
        unrelated = cells.filter(role="unrelated")["score"]
        rows.append(
            row | {"matched or partly, unrelated": (unrelated >= PARTLY).mean(), "unrelated cells": len(unrelated)}
        )
    print("A patent's first independent claim against its own abstract, and others' title, abstract and claims")
    print(pl.DataFrame(rows).drop("set").transpose(include_header=True, header_name="", column_names=SETS))


def descriptions() -> None:
    """A description must support its claims, so nearly every element is there to be found."""
    full: dict[str, dict[str, Any]] = {}
    for path in sorted(SAMPLES.glob("*/*")):
        with suppress(AntecedeError):
            for batch in readers.read_documents(path):
                english = pl.col("description").str.contains(" the ") & pl.col("claims").str.contains(" the ")
                full |= {row["id"]: row for row in batch.documents.filter(english).iter_rows(named=True)}
    parts = []
    with shared.corpus("pap2pat").engine() as engine:
        matcher = Matcher(engine)
        for name, document in full.items():
            if sought := first_claim(matcher, document):
                others = random.Random(name).sample(sorted(full.keys() - {name}), COMPARED)
                compared = [{"id": other, "description": full[other]["description"]} for other in (name, *others)]
                role = pl.when(pl.col("id") == name).then(pl.lit("own")).otherwise(pl.lit("other"))
                parts.append(judged(matcher, sought, compared).with_columns(query=pl.lit(name), role=role))
    cells = pl.concat(parts)
    print(f"{len(parts)} sample patents' first claims against descriptions alone: AUC {auc(cells, 'own', 'other'):.3f}")
    print(cells.group_by("role").agg(elements=pl.len(), matched=(pl.col("score") >= MATCHED).mean()).sort("role"))


def as_product(elements: list[Sought]) -> str:
    return " ".join(f"It has {re.sub('^wherein |^whereby ', '', one.element.text)}." for one in elements)


def removal() -> None:
    """The product is the claim in its own words, a sentence an element. Each element but the preamble goes in turn."""
    rows = []
    for name in SETS:
        corpus = shared.corpus(name)
        with corpus.engine() as engine:
            matcher = Matcher(engine)

            def scores(claim: list[Sought], product: list[Sought], matcher: Matcher = matcher) -> pl.Series:
                passages = finely_cut(written_passages(as_product(product)))
                return matcher.judge(claim, passages, matcher.shares(claim, passages), 3)["score"]

            drawn = [query for query in queries(matcher, list(documents(name).values()), 14) if len(query[1]) > 2]
            for _, sought in drawn:
                whole = scores(sought, sought).to_numpy().min()
                for gone in (place for place, one in enumerate(sought) if not one.element.is_preamble):
                    left = scores(sought, sought[:gone] + sought[gone + 1 :]).to_numpy()
                    rows.append(
                        (name, whole, left.min(), left.min() < whole, left.argmin() == gone, left.min() < MATCHED)
                    )
        first = [
            query["id"] in overlap(corpus, as_product(sought)).documents.filter(pl.col("rank") <= 3)["id"]
            for query, sought in drawn[:4]
        ]
        print(f"{name}: overlap lists the claim's own patent among the first three for {sum(first)} of {len(first)}")
    columns = ["set", "score before", "score after", "drops", "named as weakest", "no longer matched"]
    print(pl.DataFrame(rows, columns, orient="row").group_by("set", maintain_order=True).agg(pl.len(), pl.all().mean()))


def timed(cache: Path, *arguments: Any) -> tuple[float, float]:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, before = time.perf_counter(), used()
    command = [sys.executable, "-m", "antecede", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"ANTECEDE_CACHE": str(cache)})
    return time.perf_counter() - start, used() - before


def times() -> None:
    """Whole commands, each in a new process. Cold is with no passage's vector in the cache."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name in SETS:
            corpus, page = shared.corpus(name), Path(folder, "report.html")
            with corpus.engine() as engine:
                drawn = [query["id"] for query, _ in queries(Matcher(engine), list(documents(name).values()), 2)]
            for patent in drawn:
                searched = timed(cache_folder(), "search", corpus.name, "--like", patent)[0]
                for job in ("chart", "overlap"):
                    cache = Path(tempfile.mkdtemp(dir=folder))
                    for models in cache_folder().glob("encoders-*"):
                        (cache / models.name).symlink_to(models)
                    cold, warm = (timed(cache, job, corpus.name, "--like", patent, "-o", page) for _ in range(2))
                    rows.append((job, name, patent, *cold, warm[0], searched))
    print(pl.DataFrame(rows, ["job", "set", "patent", "cold s", "cold CPU s", "warm s", "search s"], orient="row"))


if __name__ == "__main__":
    parts = {
        "splitting": splitting,
        "matching": matching,
        "descriptions": descriptions,
        "removal": removal,
        "time": times,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
