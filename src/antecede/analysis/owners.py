"""The spellings of one owner as one group, under one name. Subsidiaries and former names stay apart."""

from dataclasses import dataclass
from difflib import get_close_matches

import polars as pl

from antecede.analysis.owner_names import Name, parsed, plain_words, spelled_out
from antecede.analysis.owner_words import ANYWHERE, LEGAL_FORMS
from antecede.errors import InputError
from antecede.search.filters import valid_text

LISTED = 6
_TRANSCRIBED = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


@dataclass(frozen=True)
class Owners:
    spellings: pl.DataFrame
    """`spelling`, its `owner`, and the `documents` that have it. An owner's display name identifies the group."""

    @classmethod
    def of(cls, organisations: pl.Series) -> Owners:
        """Group the names in a column that has a list of them for each document."""
        used = organisations.list.unique().explode().drop_nulls().alias("spelling").value_counts(name="documents")
        names = [parsed(spelling) for spelling in used["spelling"]]
        # `Müller` is what joins `MUELLER` to `Muller`. Without it, they may well be two.
        accented = (name for name in names if not name.shown.isascii())
        plain = dict(sorted((parsed(name.shown.lower().translate(_TRANSCRIBED)).key, name.key) for name in accented))
        table = used.hstack(pl.DataFrame(names, dict.fromkeys(Name._fields, pl.String), orient="row"))
        table = table.filter(pl.col("key") != "").with_columns(pl.col("key").replace(plain))
        return cls(_named(_split_by_country(table)).sort("documents", "spelling", descending=[True, False]))

    def grouped(self, organisations: pl.Series) -> pl.Series:
        """Each document's owners by their display names, each once, in the order given. It may have none."""
        owner = pl.element().replace_strict(
            self.spellings["spelling"], self.spellings["owner"], default=None, return_dtype=pl.String
        )
        named = organisations.cast(pl.List(pl.String)).fill_null([]).list.eval(owner)
        return named.list.drop_nulls().list.unique(maintain_order=True).alias("owners")

    def matching(self, name: str) -> list[str]:
        """The owners that have all these words in one spelling, largest first. A closing `*` stands for any ending."""
        words = plain_words(valid_text(name))
        start = words.pop() if words and name.rstrip().endswith("*") else ""
        wanted = set(spelled_out([word for word in words if word not in LEGAL_FORMS]))
        if not wanted and not start:
            return []

        def fits(spelling: str) -> bool:
            has = plain_words(spelling)
            return wanted <= set(spelled_out(has)) and any(word.startswith(start) for word in has)

        found = {owner for spelling, owner in self.spellings.select("spelling", "owner").rows() if fits(spelling)}
        return [owner for owner in self._sizes() if owner in found]

    def find(self, name: str) -> str:
        """The owner of whom this is a spelling, else the only one that has its words."""
        if self.spellings.is_empty():
            raise InputError("no document names an owner; add records that have organisations")
        name, sizes = valid_text(name), self._sizes()
        if name in sizes:
            return name
        found = ([] if name.rstrip().endswith("*") else self._spelled(name)) or self.matching(name)
        if len(found) == 1:
            return found[0]
        if found:
            listed = "; ".join(f"{owner} ({sizes[owner]:,})" for owner in found[:LISTED])
            more = f"; and {len(found) - LISTED:,} more" if len(found) > LISTED else ""
            raise InputError(f"{name!r} fits {len(found):,} owners, so give one in full: {listed}{more}")
        if near := self._resembling(name):
            raise InputError(f"no owner is called {name!r}; the closest are: {'; '.join(near)}")
        raise InputError(f"no owner is called {name!r}; the largest are: {'; '.join(list(sizes)[:LISTED])}")

    def _sizes(self) -> dict[str, int]:
        sizes = self.spellings.group_by("owner").agg(pl.col("documents").sum())
        return dict(sizes.sort("documents", "owner", descending=[True, False]).rows())

    def _spelled(self, name: str) -> list[str]:
        asked = parsed(name)
        keys = {asked.key, parsed(name.lower().translate(_TRANSCRIBED)).key}
        names = ((parsed(spelling), owner) for spelling, owner in self.spellings.select("spelling", "owner").rows())
        same = [(known.country, owner) for known, owner in names if known.key in keys]
        exact = [owner for country, owner in same if country == asked.country]
        return list(dict.fromkeys(exact or [owner for _, owner in same]))

    def _resembling(self, name: str) -> list[str]:
        """Owners whose names, or first words, are spelled nearly so, or whose initials these are."""
        asked = spelled_out([word for word in plain_words(name) if word not in LEGAL_FORMS])
        openings: dict[str, str] = {}
        abbreviated = []
        for owner in self._sizes():
            words = spelled_out([word for word in plain_words(owner) if word not in LEGAL_FORMS])
            openings.setdefault(" ".join(words[: len(asked)]), owner)
            if asked == ["".join(word[0] for word in words)]:
                abbreviated.append(owner)
        close = get_close_matches(" ".join(asked), openings, 3, 0.8) if asked else []
        return list(dict.fromkeys(abbreviated[:3] + [openings[opening] for opening in close]))


def _split_by_country(table: pl.DataFrame) -> pl.DataFrame:
    """`Delta AB` and `Delta GmbH` are two companies. `Delta` and `Delta Corp` go with the larger."""
    national = table.filter(pl.col("country") != ANYWHERE).group_by("key", "country").agg(pl.col("documents").sum())
    main = national.sort("documents", "country", descending=[True, False]).unique("key", keep="first")
    table = table.join(main.select("key", main="country"), "key", "left")
    return table.with_columns(country=pl.when(pl.col("country") == ANYWHERE).then("main").otherwise("country"))


def _named(table: pl.DataFrame) -> pl.DataFrame:
    """The commonest spelling names a group. One that looks abridged, as in DOCDB and INSPEC, counts for a tenth."""
    shown, group = pl.col("shown"), ("key", "country")
    abridged = (shown == shown.str.to_uppercase()) | shown.str.contains(r"\b(Univ|Inst)\.")
    weight = pl.col("documents").sum().over("shown", *group) * pl.when(abridged).then(1).otherwise(10)
    ranked = table.with_columns(weight=weight).sort("weight", "shown", "spelling", descending=[True, False, False])
    ranked = ranked.with_columns(owner=shown.first().over(group), in_full=pl.col("spelling").first().over(group))
    # Only the place tells some namesakes apart.
    owner = pl.when(pl.col("in_full").n_unique().over("owner") > 1).then("in_full").otherwise("owner")
    return ranked.select("spelling", owner.alias("owner"), "documents")
