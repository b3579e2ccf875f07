"""The telling words that a query and a hit share."""

import polars as pl
import Stemmer

SHOWN = 6
# English function words and the drafting formulas of patents and papers, which tell a reader nothing.
EMPTY_WORDS = """
a about above according across adapted after against all along also among an and another any apparatus approach are
around arranged as at based be because been before being below between both but by can capable claim claimed claims
comprise comprises comprising configured could described device disclosed disclosure discloses do does during each
either embodiment embodiments example first for from further had has have having herein how however if in include
included includes including into invention is it its least like made may means method methods more most much new no nor
not novel of off on once one only onto or other our out over paper per plurality present presented propose proposed
provide provided provides providing relates respective respectively said same second set several shall should show
shown so some such system systems than that the their them then there thereby therefor therein thereof thereto these they
third this those through thus to too toward towards two under until up upon use used uses using various very via was
we well were what when where whereby wherein whether which while whose will with within without would
""".split()  # noqa: SIM905


def stems(texts: pl.Series) -> pl.DataFrame:
    """`row`, `stem`, its first spelling `word`, and its `count`, for each text."""
    words = (
        texts.str.to_lowercase()
        .str.extract_all(r"[\p{L}\p{N}]{2,40}")
        .to_frame("word")
        .with_row_index("row")
        .explode("word")
    )
    distinct = words.select("word").drop_nulls().unique()
    distinct = distinct.filter(~pl.col("word").is_in(EMPTY_WORDS) & pl.col("word").str.contains(r"\p{L}"))
    # A stemmer must not be shared between threads, and costs nothing to make.
    stemmed = pl.Series(Stemmer.Stemmer("english").stemWords(distinct["word"].to_list()), dtype=pl.String)
    words = words.join(distinct.with_columns(stem=stemmed), "word", maintain_order="left")
    return words.group_by("row", "stem").agg(pl.col("word").first(), count=pl.len())


class Rarity:
    """Inverse document frequency, estimated from a sample's titles and abstracts."""

    def __init__(self, sample: pl.DataFrame) -> None:
        texts = sample.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
        self._size = len(sample)
        self._seen = stems(texts).group_by("stem").agg(seen=pl.len())

    def shared_words(self, pairs: pl.DataFrame, queries: pl.Series, documents: pl.DataFrame) -> pl.DataFrame:
        """`query`, `id` and `words`, in the query's spelling, for `pairs` of `query` and the `id` of a `text`."""
        asked = stems(queries).join(self._seen, "stem", "left")
        asked = asked.select(
            "stem",
            "word",
            query=pl.col("row").cast(pl.Int64),
            weight=((self._size + 2) / (pl.col("seen").fill_null(0) + 1)).log() * pl.col("count").sqrt(),
        )
        offered = stems(documents["text"])
        offered = offered.select("stem", "count", id=documents["id"].gather(offered["row"]))
        return (
            pairs.join(asked, "query")
            .join(offered, ["id", "stem"])
            .sort(-pl.col("weight") * pl.col("count") / (pl.col("count") + 1), "word")
            .group_by("query", "id")
            .agg(words=pl.col("word").head(SHOWN))
        )
