"""How much a citation says about likeness, by the examiner's category."""

from enum import IntEnum

import polars as pl


class Grade(IntEnum):
    UNCITED = 0
    CITED = 1
    """Category A, any other letter, or none."""
    Y = 2
    X = 3
    FAMILY = 4


def letters(category: pl.Expr) -> pl.Expr:
    """`P, X` as `PX`; null for words, such as `cited by examiner`, whose letters are no categories."""
    compact = category.str.to_uppercase().str.replace_all(r"[\s,;/|+]", "")
    is_word = compact.is_in(["APP", "EXA", "OPP", "APL", "TPO"])
    return pl.when(compact.str.contains(r"^[AXYIEPDLOTR&]{1,6}$") & ~is_word).then(compact)


def grade(category: pl.Expr) -> pl.Expr:
    """A compound code counts as its best letter, and I as X."""
    given = letters(category)
    graded = pl.when(given.str.contains("[XI]")).then(Grade.X.value).when(given.str.contains("Y")).then(Grade.Y.value)
    return graded.otherwise(Grade.CITED.value).cast(pl.Int8)
