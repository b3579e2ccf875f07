"""What each protocol's figures are called, for tables and plots."""

from typing import NamedTuple


class Layout(NamedTuple):
    caption: str
    """Formatted with a row of the results."""
    groups: tuple[dict[str, str], ...]
    """Figures and their labels, a table's worth in each. Methods are compared on `compared`."""
    compared: str


CUTS = (5, 10, 20, 50, 100)

LAYOUTS = {
    "cutoff": Layout(
        "{queries:,} queries from {cut} on, against {documents:,} earlier documents",
        ({"map@100": "MAP@100", "recall@100": "Recall@100", "uncited_recall@100": "Recall@100, uncited"},),
        "MAP@100",
    ),
    "prior-art": Layout(
        "{queries:,} queries with {relevant:,} citations, against those of {families:,} {kind} families that were "
        "public before their filing",
        (
            {f"map@{cut}": f"MAP@{cut}" for cut in CUTS},
            {f"mrr@{cut}": f"MRR@{cut}" for cut in CUTS},
            {"hit@100": "Hit in the top 100", "hit@1000": "Hit in the top 1,000"},
        ),
        "MAP@100",
    ),
    "candidates": Layout(
        "{queries:,} held-out documents, each with 5 that it cites among 25 that it does not",
        ({"map": "MAP", "mrr@10": "MRR@10", "first_relevant": "Rank of the first relevant"},),
        "MAP",
    ),
    "biserial": Layout(
        "{queries:,} held-out documents: {cited:,} citations against {uncited:,} random documents",
        (
            {
                "point_biserial": "Point-biserial, per query",
                "pooled_point_biserial": "Point-biserial, pooled",
                "biserial": "Biserial, per query",
                "pooled_biserial": "Biserial, pooled",
            },
        ),
        "point-biserial per query",
    ),
    "twins": Layout(
        "{queries:,} documents, each looking for its twin among {documents:,}",
        (
            {"hit@1": "Twin first", "hit@10": "Twin in the top 10", "mrr@100": "MRR@100"},
            {
                "auc": "AUC against random pairs",
                "twin_score": "Score of twins",
                "random_score": "Score of random pairs",
            },
        ),
        "twin first",
    ),
    "judgments": Layout(
        "{queries:,} queries with {relevant:,} relevant documents, against {documents:,} documents",
        (
            {"map@1000": "MAP@1000", "ndcg@10": "nDCG@10", "precision@10": "P@10"},
            {"mrr@10": "MRR@10", "recall@100": "Recall@100", "recall@1000": "Recall@1000"},
        ),
        "MAP@1000",
    ),
}
SEEN = "* may have been trained on some of the queries"
