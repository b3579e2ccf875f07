"""Names for clusters: the phrases that their documents use often and the others seldom."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import polars as pl

from antecede.documents.empty_words import EMPTY_WORDS, FOREIGN_WORDS
from antecede.measures.words import stemmed

LONGEST_PHRASE = 4
KEYWORDS = 6
# A second phrase joins the name if it scores at least this share of the first.
SECOND_PHRASE = 0.35
# A phrase that fewer of a cluster's documents have names a corner of it, and loses score.
TYPICAL_SHARE = 0.04
_CANDIDATES = 60
_ILL_FORMED = r"[^e]ed$|[^bp]ly$|^manufacturing |\b(?:device|system)s? "
_ADJECTIVE = r"(?:ic|ical|ous|[^ct]able|ive|less|ional|ary)$"
_TOKEN = r"[\p{L}\p{M}\p{N}]+(?:[-/'][\p{L}\p{M}\p{N}]+)*|[^\s\p{L}\p{M}\p{N}]"
# These may end a phrase, as in "cooling system", and cost it some of its score.
_HEADS = frozenset({"device", "devices", "system", "systems"})
# No phrase holds one of these.
_BOILERPLATE = (
    (EMPTY_WORDS - _HEADS)
    | FOREIGN_WORDS
    | frozenset(
        """
    accordance achieve achieved advantages allow allowing allows apparatuses approaches article articles aspect
    aspects associated belongs case certain characterized computer-implemented computer-readable concerns considering
    consists containing contains corresponding creating describe describes determine determines determining different
    directed disposed enable enables enabling exemplary facilitating fig following forming generally given
    implementing improved improvement improvements improving kind making many multiple non-transitory obtained
    obtaining particular particularly performing pertains preferably preparing problem producing purpose readable
    receives related relating relevant results solved studies study substantially suitable technique techniques
    thereon therewith three useful uses utility utilizing way
    """.split()  # noqa: SIM905
    )
)
# These say nothing alone or with each other, and do in "fuel assembly".
_VAGUE = frozenset(
    """
    application arrangement assembly body component composition computer data device element end equipment field form
    information manufacture material mechanism media medium member model module object operation part portion
    preparation process product production program structure system technical technology type unit
    """.split()  # noqa: SIM905
)


def name_clusters(texts: pl.DataFrame, sizes: Sequence[int]) -> tuple[list[str], list[list[str]]]:
    """A distinct name and some keywords for each cluster, from a sample of its `cluster`, `title` and `text`."""
    words = _words(texts)
    ranked = _scored(_phrases(words), texts["cluster"], sizes).rows(named=True)
    spelling = dict(_spellings(words).iter_rows())
    chosen: list[list[dict[str, str]]] = [[] for _ in sizes]
    leading: set[str] = set()
    for phrase in ranked:  # where two clusters want one phrase, it goes to the one it fits better
        subject = phrase["key"].removesuffix(" system").removesuffix(" devic")
        if not chosen[phrase["cluster"]] and subject not in leading:
            chosen[phrase["cluster"]].append(phrase)
            leading.add(subject)
    for phrase in ranked:
        own = chosen[phrase["cluster"]]
        if own and len(own) < KEYWORDS and all(_adds_to(phrase, other) for other in own):
            own.append(phrase)
    keywords = [[" ".join(spelling.get(w, w) for w in phrase["phrase"].split()) for phrase in own] for own in chosen]
    names: list[str] = []
    for number, (own, shown) in enumerate(zip(chosen, keywords, strict=True)):
        both = len(own) > 1 and float(own[1]["score"]) >= SECOND_PHRASE * float(own[0]["score"])
        name = _capitalised(", ".join(shown[: 1 + both]))
        if both and {name.casefold(), ", ".join(shown[1::-1]).casefold()} & {other.casefold() for other in names}:
            name = _capitalised(shown[0])
        names.append(name or f"Cluster {number + 1}")
    return names, keywords


def _words(texts: pl.DataFrame) -> pl.DataFrame:
    """Every token in order, with `word` null where a phrase must break."""
    tokens = pl.col("text").str.head(1_500).str.normalize("NFKC").str.extract_all(_TOKEN)
    in_title = pl.int_range(pl.len()).over("row") < pl.col("title_length")
    title_length = pl.col("title").str.count_matches(_TOKEN).fill_null(0)
    found = texts.select("cluster", title_length=title_length, token=tokens.list.concat(pl.lit(".")))
    found = found.with_row_index("row").explode("token").drop_nulls("token").with_columns(in_title=in_title)
    word = pl.col("word")
    telling = word.str.contains(r"^\p{L}.|^\d+\p{L}") & ~word.is_in(_BOILERPLATE) & (word.str.len_chars() < 30)
    telling &= ~word.str.split("/").list.eval(pl.element().is_in(_BOILERPLATE)).list.any()  # and/or
    known = stemmed(found.select(pl.col("token").unique()).with_columns(word=pl.col("token").str.to_lowercase()))
    vague = stemmed(pl.DataFrame({"word": sorted(_VAGUE)}))["term"].implode()
    known = known.filter(telling).with_columns(vague=pl.col("term").is_in(vague))
    return found.join(known, "token", "left", maintain_order="left")


def _phrases(words: pl.DataFrame) -> pl.DataFrame:
    """Each run of up to four words, and whether a break or a participle comes before and after it."""
    word, parts = pl.col("word"), []
    for length in range(1, LONGEST_PHRASE + 1):
        steps, after = range(0, -length, -1), word.shift(-length)
        parts.append(
            words.lazy()
            .select(
                "row",
                "cluster",
                "in_title",
                phrase=pl.concat_str([word.shift(step) for step in steps], separator=" "),
                key=pl.concat_str([pl.col("term").shift(step) for step in steps], separator=" "),
                length=pl.lit(length, pl.UInt8),
                opens=word.shift(1).is_null(),
                closes=after.is_null() | after.is_in(_HEADS) | after.str.contains("(ing|ed)$"),
                vague=pl.all_horizontal([pl.col("vague").shift(step) for step in steps]),
            )
            .filter(pl.col("key").is_not_null() & ~pl.col("vague") & ~pl.col("phrase").str.contains(_ILL_FORMED))
        )
    return pl.concat(parts).collect()


def _scored(phrases: pl.DataFrame, clusters: pl.Series, sizes: Sequence[int]) -> pl.DataFrame:
    """Each cluster's best phrases, best first."""
    sampled = np.maximum(np.bincount(clusters.to_numpy(), minlength=len(sizes)), 1)
    of_cluster = {"sampled": sampled, "weight": np.asarray(sizes) / sum(sizes)}
    weights = pl.DataFrame(of_cluster).with_row_index("cluster").cast({"cluster": clusters.dtype})
    uses = phrases.group_by("cluster", "key", "row").agg(pl.col("in_title").any())
    counts = uses.group_by("cluster", "key").agg(documents=pl.len(), titles=pl.col("in_title").sum())
    counts = counts.join(weights, "cluster").with_columns(share=pl.col("documents") / pl.col("sampled"))
    mass = pl.col("share") * pl.col("weight")
    counts = counts.with_columns(own=(mass / mass.sum().over("key")))
    counts = counts.filter(pl.col("documents") >= pl.min_horizontal(2, pl.col("sampled") // 2))
    forms = (
        phrases.join(counts, ["cluster", "key"], "semi")
        .group_by("cluster", "key")
        .agg(pl.col("phrase").mode().min(), pl.col("length").first(), pl.col("opens", "closes").mean())
    )
    # Titles are noun phrases, and name the subject rather than its parts.
    coverage = (pl.col("titles") + 0.25 * pl.col("documents")) / pl.col("sampled")
    coverage *= (1 - 0.9 / pl.col("documents")) ** 2  # what two documents share may be chance
    coverage *= (pl.col("share") / TYPICAL_SHARE).clip(upper_bound=1)
    whole = (0.05 + pl.col("closes")) * (0.25 + pl.col("opens")).sqrt()
    by_length = pl.col("length").replace_strict({1: 0.35, 2: 1.0, 3: 1.35, 4: 1.35}, return_dtype=pl.Float64)
    whole *= pl.when(pl.col("phrase").str.contains(_ADJECTIVE)).then(0.3).otherwise(1)
    whole *= pl.when(pl.col("phrase").str.split(" ").list.last().is_in(_HEADS)).then(0.7).otherwise(1)
    score = (coverage * pl.col("own") ** 0.8 * whole * by_length).round(9)
    scored = counts.join(forms, ["cluster", "key"]).select("cluster", "key", "phrase", score=score)
    best = scored.sort("score", "key", "cluster", descending=[True, False, False])
    return best.filter(pl.int_range(pl.len()).over("cluster") < _CANDIDATES)


def _spellings(words: pl.DataFrame) -> pl.DataFrame:
    """The words that running text writes with inner capitals, such as DNA and pH."""
    token = pl.col("token")
    running = words.filter(~pl.col("in_title") & token.str.contains(r"\p{Ll}").any().over("row", "in_title"))
    usual = running.drop_nulls("word").group_by("word").agg(token.mode().max())
    return usual.filter(token.str.contains(r".\p{Lu}|^\p{Lu}-"))


def _adds_to(phrase: dict[str, str], other: dict[str, str]) -> bool:
    """Whether no word repeats, as "isotope" would after "radioisotope"."""
    pairs = product(*(one["key"].replace("-", " ").split() for one in (phrase, other)))
    return not any(a == b or (min(len(a), len(b)) > 4 and (a in b or b in a)) for a, b in pairs)


def _capitalised(name: str) -> str:
    return name[0].upper() + name[1:] if name and name.split()[0].islower() else name
