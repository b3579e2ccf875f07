"""Time and peak memory of joining invented PATSTAT tables that are several times larger than the join's memory.

python benchmarks/joins.py FOLDER [APPLICATIONS]
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

PART = 100_000
READ = """
import sys
from antecede.readers import read_documents
counts = [(len(b.documents), len(b.citations), len(b.rejections)) for b in read_documents(sys.argv[1])]
print("documents, citations, rejections:", *map(sum, zip(*counts)))
"""


def write_tables(folder: Path, applications: int) -> None:
    random = np.random.default_rng(0)
    words = pl.Series(["".join(random.choice(list("etaoinshrdlu"), 7)) for _ in range(30_000)])
    folder.mkdir(parents=True)
    for start in range(1, applications + 1, PART):
        number = pl.col("appln_id")
        ids = pl.DataFrame({"appln_id": random.permutation(PART) + start})
        text = words.gather(random.integers(len(words), size=PART * 300)).reshape((PART, 300)).arr.join(" ")
        five = ids.join(pl.DataFrame({"citn_id": range(1, 6)}), how="cross").rename({"appln_id": "pat_publn_id"})
        symbol = pl.when(number % 4 == 0).then(pl.lit("C12N   9/22")).otherwise(pl.lit("F04B   1/00"))
        tables = {
            "201": ids.with_columns(appln_filing_date=pl.lit("2010-09-01"), docdb_family_id=number // 2 + 1),
            "202": ids.with_columns(appln_title=text.str.head(63)),
            "203": ids.with_columns(appln_abstract=text),
            "206": ids.select(person_id=number, person_name=text.str.tail(15)),
            "207": ids.with_columns(person_id=number, applt_seq_nr=1, invt_seq_nr=1),
            "209": ids.with_columns(ipc_class_symbol=symbol),
            "211": ids.with_columns(
                pat_publn_id=number, publn_auth=pl.lit("EP"), publn_nr=number + 10**6, publn_date=pl.lit("2012-03-07")
            ),
            "212": five.with_columns(
                citn_origin=pl.lit("SEA"), cited_pat_publn_id=random.integers(1, applications + 1, len(five))
            ),
            "215": five.with_columns(citn_categ=pl.lit("X")),
        }
        for name, frame in tables.items():
            frame.write_csv(folder / f"tls{name}_part{start // PART + 1:02}.csv")


def measure(name: str, *arguments: str) -> None:
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, *arguments]).pid, 0)
    seconds = f"{time.perf_counter() - started:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU"
    print(f"{name}: status {status}, {seconds}, peak {usage.ru_maxrss / 1000:,.0f} MB", flush=True)


if __name__ == "__main__":
    scratch = Path(sys.argv[1])
    tables = scratch / "tables"
    if sys.argv[-1] == "--write":
        write_tables(tables, int(sys.argv[2]))
        sys.exit()
    # In a process of its own, since a child's peak memory starts from its parent's.
    subprocess.run([sys.executable, __file__, str(scratch), [*sys.argv, "700000"][2], "--write"], check=True)
    print(f"{sum(path.stat().st_size for path in tables.iterdir()) / 1e6:,.0f} MB of tables", flush=True)
    measure("join and read", "-c", READ, str(tables))
    add = ("-m", "antecede", "add", str(scratch / "corpus"), str(tables), "--defer-vectors")
    measure("add --class C12N", *add, "--class", "C12N")
