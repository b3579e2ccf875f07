"""Single values: blanks, missing markers, ids, and the guard against spreadsheet formulas."""

import polars as pl

from antecede.readers.tables.table import cause_where

# Spelled out case by case, because Na and Nan are names.
MISSING_MARKERS = [
    *("NA", "N/A", "n/a", "N.A.", "n.a.", "#N/A", "#NA", "<NA>", "NULL", "Null", "null", "(null)", "\\N"),
    *("NaN", "nan", "NaT", "None", "none", "NONE", "-", "--", "\u2013", "\u2014", ".", "?"),
    *("#VALUE!", "#REF!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"),
]

# White space, and the NULs that fixed-width exports leave.
_PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b"

# Ends the header of a column that goes on with text too long for an Excel cell.
CONTINUED = r" \(continued \d+\)"

# Apostrophes count too, so that taking one off again is never wrong.
_FORMULA_START = r"['\s]*[=+\-@\t\r]"
# Stata writes -.5, and a German spreadsheet -1.234,5.
_NUMBER = r"^[+-][0-9]*([.,]?[0-9]+)+([eE][+-]?[0-9]+)?%?$"


def guarded(text: pl.Series) -> pl.Series:
    """Put an apostrophe before whatever a spreadsheet would run as a formula."""
    runs = text.str.contains(f"^{_FORMULA_START}") & ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(runs, text).alias(text.name) if runs.any() else text


def unguarded(text: pl.Series) -> pl.Series:
    """Undo `guarded`, and the `="007"` by which exports protect leading zeros."""
    if not (text.str.starts_with("'") | text.str.starts_with("=")).any():
        return text
    return text.str.replace(r'^="([^"]*)"$', "${1}").str.replace(f"^'({_FORMULA_START})", "${1}")


def tidied(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([_tidy(column) if column.dtype == pl.String else column for column in frame])


def _tidy(text: pl.Series) -> pl.Series:
    text = text.str.strip_chars(_PADDING)
    if text.str.contains("\r", literal=True).any():
        text = text.str.replace_all(r"\r\n?", "\n")
    return null_where(text, text == "")


def null_where(column: pl.Series, unwanted: pl.Series) -> pl.Series:
    if not unwanted.any():
        return column
    return pl.select(pl.when(~unwanted).then(column).alias(column.name)).to_series()


def without_markers(text: pl.Series) -> pl.Series:
    return null_where(text, text.is_in(MISSING_MARKERS))


def as_json(column: pl.Series) -> pl.Series:
    wrapped = column.alias("v").to_frame().to_struct().struct.json_encode()
    return null_where(wrapped.str.strip_prefix('{"v":').str.strip_suffix("}"), column.is_null()).alias(column.name)


def as_text(column: pl.Series) -> pl.Series:
    """A column of any type as tidy text. Whole numbers have no `.0`; a list of texts has one a line."""
    dtype = column.dtype
    if dtype == pl.String:
        return column
    if column.null_count() == len(column):
        return pl.Series(column.name, dtype=pl.String).extend_constant(None, len(column))
    if dtype.is_float():
        whole = null_where(column, column != column.floor()).cast(pl.Int64, strict=False)
        return whole.cast(pl.String).fill_null(column.fill_nan(None).cast(pl.String))
    if dtype in (pl.List(pl.String), pl.List(pl.Null)):
        return _tidy(column.cast(pl.List(pl.String)).list.join("\n"))
    if dtype == pl.Binary:
        texts = [value and value.decode(errors="replace") for value in column]
        return _tidy(pl.Series(column.name, [text or None for text in texts], pl.String))
    if dtype == pl.Duration:
        return column.dt.to_string()
    if dtype == pl.Object:
        return _tidy(pl.Series(column.name, [None if v is None else str(v) for v in column], pl.String))
    return as_json(column) if dtype.is_nested() else _tidy(column.cast(pl.String))


def as_ids(column: pl.Series) -> pl.Series:
    """One gap in a column of numbers is enough to make pandas write 123 as 123.0."""
    text = as_text(column)
    return text.str.replace(r"^([0-9]+)\.0$", "${1}") if text.str.ends_with(".0").any() else text


def as_codes(column: pl.Series) -> pl.Series:
    """Ids that a database gave out, without what a spreadsheet or a Japanese keyboard does to numbers."""
    text = without_markers(as_ids(column))
    if not text.str.contains(r"[^0-9A-Za-z/-]").any():
        return text
    text = text.str.normalize("NFKC")
    grouped = text.str.contains(r"^[0-9]{1,3}([,. '][0-9]{3})+$")
    text = text.str.replace_all(r"[^0-9]", "").zip_with(grouped, text)
    # An exponent is undone only where every digit is still there.
    first, rest, power = text.str.extract_groups(r"^([0-9])[.,]([0-9]+)[Ee]\+([0-9]{1,2})$").struct.unnest()
    whole = (first + rest).zip_with(rest.str.len_bytes() == power.cast(pl.UInt32), text)
    return whole.str.replace(r"^([A-Za-z]{2})\.$", "${1}").alias(column.name)


def rounded_ids(ids: pl.Series, name: str) -> pl.Series:
    """A cause for each id that was cut to a form such as 2.01E+10, which many different ones share."""
    rounded = ids.str.contains(r"^[0-9]([.,][0-9]+)?[Ee]\+[0-9]+$")
    return cause_where(rounded, f"{name} was rounded by a spreadsheet: format the column as text")
