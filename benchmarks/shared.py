"""The evaluation data, read in place, and corpora built from it once under `build/`."""

import sys
from pathlib import Path

import polars as pl

from antecede import Corpus
from antecede.encoder import DEFAULT_MODEL

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
SPECTER = "sentence-transformers/allenai-specter"

pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=170, float_precision=3, tbl_formatting="MARKDOWN")
pl.Config(tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True, fmt_str_lengths=70)


def data(name: str, table: str = "documents") -> Path:
    if not DATA.is_dir():
        print(f"skipped: the evaluation data is not at {DATA}")
        sys.exit(0)
    return DATA / name / f"{table}.parquet"


def corpus(name: str, model: str = DEFAULT_MODEL, precision: str = "int8") -> Corpus:
    """Encoding takes minutes the first time, and nothing after that."""
    variant = {DEFAULT_MODEL: "", SPECTER: "-specter"}.get(model, f"-tuned-{Path(model).name}")
    folder = ROOT / "build" / "corpora" / (name + variant + "-fp32" * (precision == "fp32"))
    built = Corpus.open(folder, create=True)
    built.add(data(name), citations=data(name, "citations"), model=model, precision=precision)
    return built
