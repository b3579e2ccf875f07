"""Reading all claims quickly, to find the few that a product could meet."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from antecede.analysis.claims import terms
from antecede.analysis.claims.vocabulary import SILENT
from antecede.progress import Progress
from antecede.search.engine import Engine
from antecede.store import Where

DOCUMENTS_PER_STEP = 2_000
# So that three words of which all are met do not outrank fifty of which most are.
UNMET_WEIGHT = 10.0
_NO_CLAIM = r"(?i)\(?(?:cancell?ed|deleted)\)?|\bclaims?\b"


@dataclass(frozen=True)
class Screening:
    ids: list[str]
    """The most promising, best first."""
    with_claims: int
    without_claims: int


def screen(
    engine: Engine, product: Sequence[str], where: Where, hidden: Collection[str], keep: int, progress: Progress
) -> Screening:
    """Documents by the share of one claim's words that the product has.

    A search would miss the short, broad claim of a patent that is about something else, so every claim is read.
    """
    offered = {terms.kin(word) for text in product for word in terms.stems(text)}
    best = pl.DataFrame(schema={"id": pl.String, "share": pl.Float64})
    with_claims = without_claims = 0
    for rows in engine.snapshot.scan(["id", "claims"], where):
        for part in rows.filter(~pl.col("id").is_in(list(hidden))).iter_slices(DOCUMENTS_PER_STEP):
            claimed = part.filter(pl.col("claims").str.replace_all(_NO_CLAIM, "").str.contains(r"\p{L}{2}"))
            with_claims, without_claims = with_claims + len(claimed), without_claims + len(part) - len(claimed)
            best = pl.concat([best, _shares(engine, claimed, offered)]).sort(-pl.col("share"), "id").head(keep)
            progress("Reading claims", with_claims + without_claims, None)
    progress("Reading claims", 1, 1)
    return Screening(best["id"].to_list(), with_claims, without_claims)


def _shares(engine: Engine, documents: pl.DataFrame, offered: set[str]) -> pl.DataFrame:
    """Claims are told apart only roughly here. A document in which none is found comes last, and is not lost."""
    claim = pl.col("claims")
    words = (
        documents.lazy()
        .with_columns(
            claim.str.replace_all(r"(\n|[.。] )\W{0,3}(?i:claim )?\d{1,4} ?[.):\]]", "\x00").str.split("\x00")
        )
        .explode("claims")
        .with_row_index()
        .filter(
            (pl.col("index") == pl.col("index").first().over("id")) | ~claim.str.contains(r"(?i)claims? ?\d|cancell?ed")
        )
        .select("id", "index", word=claim.str.to_lowercase().str.extract_all(terms.WORD).list.unique())
        .explode("word")
        .drop_nulls()
        .collect()
    )
    stems = {word: terms.stem(word) for word in words["word"].unique() if word not in SILENT}
    known = pl.DataFrame(
        [(word, 1 + engine.rarity.of(stem), terms.kin(stem) in offered) for word, stem in stems.items()],
        {"word": pl.String, "weight": pl.Float64, "met": pl.Boolean},
        orient="row",
    )
    weight = pl.col("weight")
    claims = words.join(known, "word").group_by("id", "index")
    shares = claims.agg(share=((weight * pl.col("met")).sum() / (weight.sum() + UNMET_WEIGHT)).round(6))
    best = shares.group_by("id").agg(pl.col("share").max())
    return documents.select("id").join(best, "id", "left").with_columns(pl.col("share").fill_null(0))
