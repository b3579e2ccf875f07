"""Answers that the user brings: pairs of ids, and judgments in TREC format."""

import re
from pathlib import Path

import polars as pl

from antecede.documents.ids import best_matches, identities, with_office
from antecede.errors import InputError
from antecede.readers.formats import blamed, container, open_table, rereadable, text_file
from antecede.readers.tables import headers, table
from antecede.readers.tables.cells import as_ids, rounded_ids
from antecede.readers.tables.table import cause_where, quoted
from antecede.store import Snapshot
from antecede.store.names import named, under_every_name

_PAIR_NAMES = {
    "left": ["patent", "patent id", "patent number", "publication number"],
    "right": ["paper", "paper id", "doi", "openalex id"],
}
_GRADE = re.compile(r"[+-]?[0-9]{1,9}(\.0*)?")
_ITERATION = re.compile(r"[Qq]?[0-9.]+")
_HEADER = re.compile(r"(\D|Q0){3,80}\s(rel|relevance|relevancy|grade|score|label|judge?ment)", re.IGNORECASE)
_EXPECTED = "a judgment is a query, 0, a document and a whole number, with blanks or tabs between"


def stored_ids(snapshot: Snapshot, spellings: pl.Series) -> pl.Series:
    """The stored id for each spelling, or null."""
    typed = spellings.to_list()
    # A TREC file has no room for a blank inside an id, so ours write it as %20.
    tries = [typed, [with_office(text) or text.replace("%20", " ") for text in typed]]
    first, second = (identities(pl.Series(texts, dtype=pl.String)) for texts in tries)
    wanted = pl.concat([first, second])
    held = under_every_name(named(snapshot, wanted["number"].unique(), ["id", "key", "number", "other_ids", "dated"]))
    found = wanted.join(best_matches(wanted, held), "key", "left", maintain_order="left")["id"]
    return found.head(len(typed)).fill_null(found.tail(len(typed))).alias(spellings.name)


def read_pairs(source: Path | pl.DataFrame, snapshot: Snapshot) -> pl.DataFrame:
    """`left` and `right` as spelled: the columns `patent` and `paper`, else the first two."""
    with open_table(source) as opened:
        matched = headers.match(opened.columns, _PAIR_NAMES)
        columns = list(matched.values()) if len(matched) == 2 else opened.columns[:2]
        if len(columns) < 2:
            raise headers.lacking(opened, "two columns of ids")
        top = pl.DataFrame({"left": columns[:1], "right": columns[1:]})
        has_no_header = stored_ids(snapshot, pl.Series(columns)).count() > 0
        parts = [top if has_no_header else top.clear()]
        for chunk in opened.chunks(columns, table.CITATION_ROWS):
            if chunk.frame.width < 2:
                raise headers.lacking(opened, "two columns of ids")
            pairs = pl.DataFrame({"left": as_ids(chunk.frame[columns[0]]), "right": as_ids(chunk.frame[columns[1]])})
            pairs_lacking = cause_where(pairs["left"].is_null() != pairs["right"].is_null(), "a pair needs two ids")
            _, rejections = chunk.sift([pairs_lacking, *(rounded_ids(ids, "an id") for ids in pairs)], pairs["left"])
            if rejections:
                raise InputError(str(rejections[0]))
            parts.append(pairs.drop_nulls())
    return pl.concat(parts)


def read_qrels(path: Path) -> pl.DataFrame:
    """`query` and `id` as spelled, `grade` and `line`. The iteration may be missing, as in BEIR's files."""
    with rereadable(path) as (local, name), blamed(name):
        if container(local):
            raise InputError(f"{name} is not plain text; {_EXPECTED}")
        rows: list[tuple[str, str, int, int]] = []
        width = 0
        for number, line in enumerate(text_file(local, name)[0].lines(), 1):
            cells = _cells(line.strip())
            if not cells or cells[0].startswith("#") or _HEADER.fullmatch(line.strip()):
                continue
            width = width or len(cells)
            if len(cells) != width or width not in (3, 4) or not _GRADE.fullmatch(cells[-1]):
                what = "is a line of a run" if len(line.split()) == 6 else "is no judgment"
                raise InputError(f"{name}, line {number}: {quoted(line.strip())} {what}; {_EXPECTED}")
            rows.append((cells[0], cells[-2], int(float(cells[-1])), number))
    if not rows:
        raise InputError(f"{name} has no judgments; {_EXPECTED}")
    return pl.DataFrame(rows, {"query": pl.String, "id": pl.String, "grade": pl.Int64, "line": pl.Int64}, orient="row")


def _cells(line: str) -> list[str]:
    """An id may have blanks, where tabs or the iteration's column show its ends."""
    words, tabbed = line.split(), [cell.strip() for cell in line.split("\t") if cell.strip()]
    if len(words) > 3 and (words[1] in ("0", "Q0") if len(tabbed) == 3 else _ITERATION.fullmatch(words[1])):
        return tabbed if len(tabbed) == 4 else [*words[:2], " ".join(words[2:-1]), words[-1]]
    return tabbed if len(tabbed) in (3, 4) else words
