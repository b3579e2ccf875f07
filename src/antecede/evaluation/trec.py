"""Runs and their answers, as trec_eval reads them."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from antecede.evaluation.results import Comparison
from antecede.files import replacing


def write_runs(comparisons: Sequence[Comparison], folder: Path) -> None:
    """A `.run` for each method, and the `.qrels` that they were scored against, all with stored ids."""
    folder.mkdir(exist_ok=True)
    for comparison in comparisons:
        stem = "-".join(filter(None, [comparison.protocol, comparison.kind]))
        query, document = _one_word(pl.lit(comparison.queries).gather("query")), _one_word(pl.col("id"))
        grade = pl.col("grade") if "grade" in comparison.judged.columns else pl.lit(1)
        answers = comparison.judged.sort("query", "id").select(query=query, iteration=0, id=document, grade=grade)
        _write(answers, folder / f"{stem}-answers.qrels")
        for method in comparison.methods:
            rank = pl.int_range(1, pl.len() + 1).over("query")
            # trec_eval sorts by score and breaks ties by id, so the score only restates the order.
            score = pl.len().over("query") + 1 - rank
            run = method.run.select(
                query=query, iteration=pl.lit("Q0"), id=document, rank=rank, score=score, tag=pl.lit(method.name)
            )
            _write(run, folder / f"{stem}-{method.name}.run")


def _one_word(ids: pl.Expr) -> pl.Expr:
    return ids.str.replace_all(r"[\s\x1c-\x1f]", "%20")


def _write(rows: pl.DataFrame, path: Path) -> None:
    with replacing(path) as partial:
        rows.write_csv(partial, include_header=False, separator=" ", quote_style="never")
