"""Clusters against patent classes, and the time of maps: `python -m benchmarks.maps [classes|rivals|speed|scale]...`.

The method was chosen on the families whose first id has an even CRC-32, so "held out" is the other half.
"""

import shutil
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from antecede import Corpus
from antecede.analysis.clusters import find_clusters, usual_count
from antecede.analysis.landscape import rivals as competitors
from antecede.analysis.landscape.survey import COLUMNS, Survey
from antecede.analysis.owners import Owners
from antecede.analysis.partition import RESTARTS
from antecede.analysis.population import Population, population
from antecede.documents.terms import class_path
from antecede.progress import unwatched
from benchmarks import shared, synthetic
from benchmarks.speed import COMMAND, measured

SEEDS = range(5)
# Zooms and pans in every frame, and gives the time between frames and that spent drawing.
FRAMES = """async () => {
  const frames = [], drawing = [];
  for (let step = 0, last = await new Promise(requestAnimationFrame); step < 120; step++) {
    Object.assign(view, { zoom: 1.02 ** (60 - Math.abs(60 - step)), x: step * 20 });
    const start = performance.now();
    draw();
    drawing.push(performance.now() - start);
    const now = await new Promise(requestAnimationFrame);
    frames.push(now - last);
    last = now;
  }
  return [frames, drawing];
}"""
SEARCH = "word => { const start = performance.now(); query.value = word; search(); return performance.now() - start }"


def classes() -> None:
    rows = []
    for name in ("nuclear_g21", "hydrogen"):
        with shared.corpus(name).store.read() as snapshot:
            everything = population(snapshot, columns=["title", "abstract", "classifications"]).documents
            families = everything.unique("group", keep="first").filter(pl.col("classifications").list.len() > 0)
            families = families.sort("id")
            held_out = families.filter(pl.Series([zlib.crc32(text.encode()) % 2 == 1 for text in families["id"]]))
            for part, documents in {"held out": held_out, "all": families}.items():
                count = usual_count(len(documents))
                words = TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True)
                matrix = words.fit_transform(documents["title"] + ". " + documents["abstract"])
                paths = [class_path(codes[0]) for codes in documents["classifications"]]
                for seed in SEEDS:
                    methods = {
                        "Antecede": find_clusters(snapshot, documents, count, seed).documents["cluster"],
                        "TF-IDF, k-means": KMeans(count, n_init=RESTARTS, random_state=seed).fit_predict(matrix),
                    }
                    for level, depth in (("subclass", 3), ("main group", 4)):
                        truth = [path[:depth][-1] for path in paths]
                        for method, labels in methods.items():
                            scores = normalized_mutual_info_score(truth, labels), adjusted_rand_score(truth, labels)
                            rows.append((name, part, len(documents), count, level, method, *scores))
    keys = ["set", "part", "families", "k", "first class's", "method"]
    table, score = pl.DataFrame(rows, [*keys, "NMI", "ARI"], orient="row"), pl.col("NMI", "ARI")
    print(table.group_by(keys, maintain_order=True).agg(score.mean(), score.std().name.suffix(" sd")), flush=True)


def rivals() -> None:
    """Half of an owner's families are given to a made-up twin, which ought to be its nearest competitor."""
    for name in ("nuclear_g21", "hydrogen"):
        with shared.corpus(name).store.read() as snapshot:
            field = population(snapshot, columns=COLUMNS)
            families = Survey.of(field, Owners.of(field.documents["organisations"]), None, 0, unwatched).families
            vectors, first = Population(snapshot, families).vectors(), []
            sizes = families.filter(pl.col("owners").list.len() == 1)["owners"].list.first().value_counts()
            for owner in sizes.filter(pl.col("count") >= 10)["owners"]:
                mine = pl.col("owners").list.contains(owner)
                moved = pl.when(mine & (mine.cum_sum() % 2 == 0)).then(pl.lit(["twin"])).otherwise("owners")
                split = families.with_columns(owners=moved)
                pairs = competitors.close_pairs(Population(snapshot, split, vectors), owner, unwatched)
                holdings = split.select("id", "cluster", owner="owners").explode("owner").drop_nulls()
                table = competitors.ranked(holdings, pairs, owner)
                first.append([table["competitor"][table[by].arg_max()] == "twin" for by in ("closeness", "proximity")])
        by_closeness, by_proximity = np.sum(first, axis=0)
        print(f"{name}: of {len(first)} twins, first by closeness {by_closeness}, by cluster proximity {by_proximity}")


def timed(label: str, corpus: Corpus, folder: Path) -> None:
    path = folder / "map.html"
    print(f"map, {label}:", measured(*COMMAND, "map", corpus.name, "-o", path), flush=True)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 960})
        page.goto(path.as_uri(), timeout=120_000)
        loaded = page.evaluate("performance.now()") / 1000
        frames, drawing = page.evaluate(FRAMES)
        searches = [page.evaluate(SEARCH, word) for word in ("data", "network", "image")]
    print(
        f"  page of {path.stat().st_size / 1e6:.1f} MB opens in {loaded:.1f} s;",
        f"frames: median {np.median(frames):.0f} ms,",
        f"95th percentile {np.quantile(frames, 0.95):.0f} ms, {np.median(drawing):.1f} ms of it drawing;",
        f"first search {searches[0]:.0f} ms, next {searches[-1]:.0f} ms",
        flush=True,
    )


def speed() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("hair_dryer", "nuclear_g21", "us_patents"):
            timed(name, shared.corpus(name), Path(scratch))
        command = ["portfolio", shared.corpus("us_patents").name, "--owner", "Microsoft Corporation"]
        print("portfolio, us_patents:", measured(*COMMAND, *command, "-o", Path(scratch) / "portfolio.html"))


def scale() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        timed("ten times us_patents", synthetic.tenfold(), Path(scratch))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (classes, rivals, speed, scale)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
