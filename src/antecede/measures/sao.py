"""Subject-action-object structures of English text, found by rules over function words and word endings.

Technical prose is regular enough for this: "a pump drives the rotor", "a blade for cutting paper", "is held by a clip".
"""

import polars as pl

from antecede.measures.rows import Rows, sets
from antecede.measures.words import WORD, stemmed, tokens

_ROLES = {
    "determiner": """a an the said each its their this these those another any some several multiple both every all no
        one two three four first second third""",
    "preposition": """about above across after against along among around as at before behind below between by during
        for from in inside into near of off on onto out outside over per than through to toward towards under until
        upon via with within without""",
    "be": "is are was were be been being",
    "before verb": "that which who we it they can may must shall should will would could",
    "joint": "and or but , ; : where wherein whereby when while if whether because so such thereby thus how",
    "have": "comprise comprises comprising include includes including has have having contain contains containing",
    "skipped": """also further then not least more most very only well respective plurality thereof therein thereto
        configured adapted operable able capable""",
    "end": ". ! ?",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
# Participles that do not end in -ed, with the stems of their verbs.
_IRREGULAR = {
    **{"bent": "bend", "built": "build", "chosen": "choos", "cut": "cut", "drawn": "draw", "driven": "drive"},
    **{"fed": "feed", "given": "give", "held": "hold", "kept": "keep", "made": "make", "sent": "send", "set": "set"},
    **{"shown": "show", "taken": "take", "wound": "wind", "written": "write"},
}
_ADVERB = r"(al|ab|ib|ive|ous|ent|ant|ect|ate|ed|ing|ar|ful|id)ly$|[ai]bly$"
_ENDS_IN_S_BUT_NO_VERB = r"(ss|us|is|ics|^gas|^lens|^means|^series|^bias)$"


def structures(texts: pl.Series) -> pl.DataFrame:
    """`row`, `subject`, `action` and `object`, as stems. A passive is turned round; a subject may be missing."""
    words = _tagged(texts).with_columns(verb=_is_verb())
    role, verb, word = pl.col("role"), pl.col("verb"), pl.col("word")
    noun = (role == "content") & ~verb
    phrase_start = noun & ~noun.shift(1, fill_value=False)
    before = pl.when(role != "determiner").then(word).forward_fill().shift(1)
    words = words.with_columns(
        head=pl.when(noun & ~noun.shift(-1, fill_value=False)).then("term"),
        # In "the blade of a turbine turns", it is the blade that turns.
        complement=pl.when(phrase_start).then(before.eq_missing("of")).forward_fill(),
    )
    # The empty text stops a search at the end of a sentence, or at the next verb.
    subject = pl.when(role == "end").then(pl.lit("")).when(~pl.col("complement")).then("head")
    thing = pl.when(verb | role.is_in(["end", "be"])).then(pl.lit("")).otherwise("head")
    found = words.select(
        "row",
        "verb",
        before=subject.forward_fill().replace("", None),
        action=pl.when(role == "have").then(pl.lit("have")).otherwise("term"),
        after=thing.backward_fill().shift(-1).replace("", None),
        passive=pl.col("participle") & word.shift(-1).eq_missing("by"),
    ).filter(verb & pl.col("after").is_not_null())
    return found.select(
        "row",
        subject=pl.when("passive").then("after").otherwise("before"),
        action="action",
        object=pl.when("passive").then("before").otherwise("after"),
    )


def structure_sets(documents: pl.DataFrame) -> Rows:
    """Whole structures seldom recur, so their halves, subject-action and action-object, count as well."""
    found = structures(documents.select(pl.when("english").then("text")).to_series())
    blank = pl.lit("")
    parts = (("subject", "action", "object"), ("subject", "action", blank), (blank, "action", "object"))
    features = [found.select("row", feature=pl.concat_str(part, separator="|")) for part in parts]
    return sets(pl.concat(features).drop_nulls(), len(documents))


def _tagged(texts: pl.Series) -> pl.DataFrame:
    # Brackets hold reference signs and asides, and a decimal point ends no sentence.
    plain = texts.str.replace_all(r"\([^()]*\)|\b\d+([.,]\d+)*\b", " ") + " ."
    words, word = tokens(plain, rf"{WORD}|[.!?,;:]"), pl.col("word")
    unlisted = pl.when(word.str.contains(_ADVERB)).then(pl.lit("skipped")).otherwise(pl.lit("content"))
    kinds = stemmed(words.select(word.unique())).with_columns(
        role=word.replace_strict(_ROLE_OF, default=unlisted),
        term=word.replace_strict(_IRREGULAR, default=pl.col("term")),
        participle=word.str.contains(".[^e]ed$") | word.is_in([*_IRREGULAR]),
        gerund=word.str.contains("...ing$"),
        third_person=word.str.contains("..s$") & ~word.str.contains(_ENDS_IN_S_BUT_NO_VERB),
    )
    return words.join(kinds.filter(pl.col("role") != "skipped"), "word", maintain_order="left")


def _is_verb() -> pl.Expr:
    role = pl.col("role")
    before, after, word_before = role.shift(1).fill_null("end"), role.shift(-1), pl.col("word").shift(1)
    by_context = pl.any_horizontal(
        (after == "determiner") & ((before != "preposition") | pl.col("gerund") | (word_before == "to")),
        pl.col("participle") & (after == "preposition"),
        pl.col("gerund") & (after == "content") & (word_before.is_in(["for", "by"]) | (before == "be")),
        pl.col("third_person")
        & (before == "content")
        & (after == "content")
        & ~pl.col("participle").shift(-1)
        & ~pl.col("gerund").shift(-1),
        (before == "before verb") & after.is_in(["content", "preposition"]),
    )
    return ((role == "have") | (role == "content") & (before != "determiner") & by_context).fill_null(False)
