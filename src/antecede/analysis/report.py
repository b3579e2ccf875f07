"""A result that is both a page and some tables."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from antecede import writers
from antecede.analysis import pages, provenance
from antecede.errors import InputError
from antecede.files import is_page


class Report(ABC):
    TABLES: ClassVar[tuple[str, ...]]
    """The attributes that are frames. The first is the one that is saved unless another is named."""
    about: dict[str, Any]

    @abstractmethod
    def html(self) -> str: ...

    @classmethod
    def check_table(cls, name: str | None) -> None:
        if name is not None and name not in cls.TABLES:
            raise InputError(f"there is no table {name!r}; choose from {', '.join(cls.TABLES)}")

    def table(self, name: str | None = None) -> pl.DataFrame:
        """One of `TABLES`, with the record of how it was made."""
        self.check_table(name)
        frame = getattr(self, name or self.TABLES[0])
        if frame is None:
            raise InputError(f"the table of {name} needs dates, and none of these documents has one")
        return provenance.recorded(frame, self.about)

    def save(self, path: str | os.PathLike[str], table: str | None = None) -> None:
        """Write the report to an `.html` file, or one of its tables in the format of any other suffix."""
        if is_page(path):
            pages.write_page(self.html(), path)
        else:
            writers.write_table([self.table(table)], Path(path), self.about)
