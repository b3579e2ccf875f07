"""Where a table of ids begins. Its headers can be anything, or absent, so the ids have to tell."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from antecede.documents.ids import PAPER_ID, identify, with_office
from antecede.readers.tables.table import unused_name
from antecede.readers.text import REMARKS

Held = Callable[[Collection[str]], Collection[str]]
"""Of these spellings, those that name a document."""
Grid = Sequence[Sequence[str]]


class Start(NamedTuple):
    body: int
    """How many rows come before the first of ids."""
    width: int
    header: Sequence[str] | None

    def names(self) -> list[str]:
        """A first column without a name stays so, since it holds row numbers."""
        names: list[str] = []
        for at, cell in enumerate(self.header or ["id_1", "id_2", *[""] * self.width][: self.width]):
            names.append(unused_name(cell.strip() or (f"column_{at + 1}" if at else ""), names))
        return names


def leading_ids(top: Grid, held: Held) -> int:
    """How many of the cells that open the rows name a document."""
    cells = [cell for row in top for cell in _leading(row)]
    known = held(cells)
    return sum(cell in known for cell in cells)


def find_start(top: Grid, held: Held) -> Start:
    """The header is above the first row with an id, and as wide as the rows below. A title has too few cells."""
    known = held([cell for row in top for cell in _leading(row)])
    shapes = {_shape(cell) for cell in known if len(re.findall(r"\d", cell)) > 2}
    has_id = [any(cell in known or _shape(cell) in shapes or _is_id(cell) for cell in _leading(row)) for row in top]
    filled = [sum(bool(cell.strip()) for cell in row) for row in top]
    first = has_id.index(True) if any(has_id) else len(top)
    fullest, width = max(filled[first:] or filled), max(map(len, top[first:] or top))
    above = [at for at in range(first) if filled[at] >= (2 if fullest > 1 else 1)]
    if not above:
        return Start(first, max(1, width), None)
    # Of equals the first wins, so a row of unknown ids is never lost as a header. Row numbers have no name.
    at = max(
        above, key=lambda at: (not top[at][0].startswith(REMARKS), min(filled[at], fullest - 1), len(top[at]) == width)
    )
    return Start(at + 1, len(top[at]), top[at])


def _leading(row: Sequence[str]) -> list[str]:
    """Two of ids, and one that may be a row's number."""
    return [cell.strip() for cell in row if cell.strip()][:3]


def _shape(cell: str) -> str:
    return re.sub(r"\d", "9", cell)


def _is_id(cell: str) -> bool:
    """Whether it is plainly a patent's or a paper's, held or not."""
    identity = identify(with_office(cell) or cell)
    return bool(identity.office and re.search(r"\d{3}", cell)) or bool(re.match(PAPER_ID, identity.number))
