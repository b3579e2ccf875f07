"""What indexed passages find, and what they cost: `python -m benchmarks.passages`.

The queries in `deep_disclosures.csv` are model-written paraphrases of paragraphs in the sample descriptions.
The weight of passages was chosen on its tuning part, and on queries from before the cut of `ultrasound`.
"""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from antecede import Corpus
from antecede.evaluation import metrics, runs
from antecede.evaluation.cutoff import Task
from antecede.evaluation.split import History, as_queries, corpus_before
from antecede.search.candidates import Scope
from antecede.search.engine import Engine
from benchmarks import shared

SAMPLES = ("ep-fulltext", "uspto-application-xml", "uspto-aps", "uspto-grant-xml", "uspto-v25", "lens-json")


def copied(source: Corpus, name: str) -> Corpus:
    """Kept under `build/`, since passages take minutes to encode."""
    folder = Path(source.name).with_name(name)
    if not folder.exists():
        shutil.copytree(source.name, folder)
    return Corpus.open(folder)


def with_and_without(plain: Corpus) -> dict[str, Corpus]:
    indexed, began = copied(plain, f"{Path(plain.name).name}-passages"), time.monotonic()
    if encoded := indexed.add(passages=True).encoded_passages:
        print(f"{encoded:,} passages, {encoded / (time.monotonic() - began):.0f} a second", flush=True)
    return {"without": plain, "with": indexed}


def deep_disclosures(corpus: Corpus) -> dict[str, float]:
    labels = pl.read_csv(Path(__file__).with_name("deep_disclosures.csv")).filter(part="test").drop("part")
    corpus.search("warming up")
    places, located, began = [], [], time.monotonic()
    for name, location, query in labels.iter_rows():
        hit = corpus.search(query, top=100, every_member=True).filter(id=name)
        places.append(hit["rank"][0] if len(hit) else np.inf)
        located.append(any(f": {location}," in reason for reasons in hit["reasons"] for reason in reasons))
    return {
        "first": np.mean(np.array(places) == 1),
        "in the top 10": np.mean(np.array(places) <= 10),
        "MRR@100": np.mean(1 / np.array(places)),
        "paragraph named": np.mean(located),
        "ms a search": 1000 * (time.monotonic() - began) / len(labels),
    }


def cited_documents(corpus: Corpus) -> Iterator[tuple[str, pl.Series]]:
    """Average precision for each query of the cut-off protocol."""
    with corpus.engine() as whole:
        task = Task.of(History(whole.snapshot))
        queries = as_queries(whole.snapshot, task.queries, True)
        with corpus_before(whole.snapshot, task.cut) as earlier:
            for name, ranking, scope in (
                ("learned", "learned", Scope()),
                ("learned, no citations", "learned", Scope(citing_share=0)),
                ("vector", "vector", Scope(use_words=False, citing_share=0)),
            ):
                run = runs.engine_run(Engine(earlier), queries, scope, ranking)
                yield name, metrics.per_query(run, task.relevant)["ap"]


def effect_on_ranking(corpora: dict[str, Corpus]) -> Iterator[dict[str, object]]:
    without, indexed = (dict(cited_documents(corpus)) for corpus in corpora.values())
    for name, before in without.items():
        low, high = metrics.interval(metrics.resampled_means(indexed[name] - before))
        figures = {"MAP@100 without": before.mean(), "with": indexed[name].mean()}
        yield {"ranking": name, "queries": len(before), **figures, "difference": f"{low:+.3f} to {high:+.3f}"}


if __name__ == "__main__":
    mixed = copied(shared.corpus("nuclear_g21"), "descriptions")
    mixed.add(*(shared.DATA.parent / "formats" / "samples" / folder for folder in SAMPLES), shared.data("hair_dryer"))
    print(pl.DataFrame({"passages": way, **deep_disclosures(one)} for way, one in with_and_without(mixed).items()))
    print(pl.DataFrame(effect_on_ranking(with_and_without(shared.corpus("ultrasound")))))
