"""Dates that may be known only to the month or the year."""

import calendar
import re
from dataclasses import dataclass
from datetime import date

from antecede.errors import InputError

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d{1,2})(?:[-/.](\d{1,2}))?|(\d{2})(\d{2}))?", re.ASCII)


@dataclass(frozen=True)
class PartialDate:
    """A year, a month or a day. What is not known is never filled in."""

    year: int
    month: int | None = None
    day: int | None = None

    def __post_init__(self) -> None:
        if self.day and not self.month:
            raise ValueError("a day needs a month")
        date(self.year, self.month or 1, self.day or 1)

    @classmethod
    def parse(cls, value: str | int | date | PartialDate) -> PartialDate:
        """Read `2019`, `2019-05`, `2019-05-04` or `20190504`. Offices write an unknown month or day as 00."""
        if isinstance(value, PartialDate):
            return value
        if isinstance(value, date):
            return cls(value.year, value.month, value.day)
        found = _YEAR_FIRST.fullmatch(str(value).strip())
        if not found:
            raise InputError(f"{value!r} is not a date: write YYYY-MM-DD, YYYY-MM or YYYY")
        month, day = (int(part or 0) or None for part in (found[2] or found[4], found[3] or found[5]))
        try:
            return cls(int(found[1]), month, day)
        except ValueError as error:
            raise InputError(f"{value!r} is not a date: {error}") from error

    @property
    def first_day(self) -> date:
        return date(self.year, self.month or 1, self.day or 1)

    @property
    def last_day(self) -> date:
        month = self.month or 12
        return date(self.year, month, self.day or calendar.monthrange(self.year, month)[1])

    def __str__(self) -> str:
        return "-".join([f"{self.year:04}", *(f"{part:02}" for part in (self.month, self.day) if part)])
