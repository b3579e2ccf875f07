import json
from datetime import date

import numpy as np
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from placed import at_angles
from polars.testing import assert_frame_equal
from scipy.stats import percentileofscore

import antecede
from antecede import Corpus, measures
from antecede.analysis import compare as job
from antecede.analysis import percentiles
from antecede.analysis.provenance import record_of
from antecede.errors import CorpusError, InputError, ModelError
from antecede.readers.tables import pairs as reader
from antecede.writers import write_table

A, B, C, D, BARE = "US6859910B2", "US20110002889A1", "doi:10.1000/abc", "mine", "EP1000009A1"
ROOT3 = 3**0.5 / 2


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    records = [
        {"id": A, "title": "copper valve", "angle": 0},
        {"id": B, "title": "copper pump", "angle": 60},
        {"id": C, "title": "steel pump seal", "angle": 90},
        {"id": D, "title": "glass", "angle": 180},
        {"id": BARE, "angle": 0},
    ]
    return at_angles(tmp_path_factory.mktemp("four") / "corpus", records)


def table(*rows):
    return pl.DataFrame(rows, ["left", "right"], orient="row")


def test_scores_keep_order_and_repeats_and_take_any_spelling(four, caplog):
    rows = [(C, B), ("6,859,910", " US 2011/0002889 A1"), (A, "US1B1"), ("https://doi.org/10.1000/ABC", "US2011002889")]
    pairs = table(*rows, (None, None), (A, BARE), (A, D), (C, B))
    found = antecede.compare(four, pairs, measures=["cosine", "jaccard"])
    assert_frame_equal(found.select("left", "right"), pairs)
    assert found["cosine"].to_list() == pytest.approx([ROOT3, 0.5, None, ROOT3, None, None, -1, ROOT3])
    assert found["jaccard"].to_list() == pytest.approx([1 / 4, 1 / 3, None, 1 / 4, None, None, 0, 1 / 4])
    assert "2 of 8 pairs have an unknown" in caplog.text
    assert "'US1B1'" in caplog.text
    assert "cosine is missing for 1 of" in caplog.text
    assert record_of(found)["pairs_with_unknown_id"] == 2


@pytest.mark.parametrize("rows", [[], [("x", "y")]])
def test_no_known_pair_is_no_error_and_no_zero(four, rows):
    found = antecede.compare(four, table(*rows), measures=["cosine", "tfidf", "random"], percentile=True)
    assert found.shape == (len(rows), 8)
    assert found.drop("left", "right").count().sum_horizontal().item() == 0


def test_steps_do_not_change_the_scores(demo, monkeypatch):
    ids = demo.search(kind=["patent", "paper"], top=30)["id"]
    pairs = pl.DataFrame({"a": ids, "b": ids.reverse()})
    names = ["cosine", "tfidf", "keywords", "sao", "inclusion", "coupling", "cocitation"]
    with monkeypatch.context() as patch:
        patch.setattr(job, "PAIRS_PER_STEP", 20)
        patch.setattr("antecede.measures.spaces.VECTORS_PER_READ", 13)
        patch.setattr("antecede.measures.spaces.DOCUMENTS_PER_READ", 5)
        patch.setattr("antecede.store.lance.snapshot.MAX_NAMED_MATCHES", 0)
        found = antecede.compare(Corpus.open(demo.name), pairs, measures=names)
    with demo.store.read() as snapshot:
        for name in names:
            expected = measures.measure(name, snapshot).pairs(pairs["a"], pairs["b"])
            np.testing.assert_allclose(found[name].to_numpy(), expected, atol=1e-6)
    assert antecede.compare(demo, pairs.with_columns(b="a"))["cosine"].max() == 1


def test_own_columns_of_parquet_stay_exactly(four, tmp_path, cli):
    pairs = table((A, B), (None, None), (A, D)).with_columns(
        cosine=pl.Series([" mine\r\n", None, ""]),
        small=pl.Series([1, None, 3], dtype=pl.Int8),
        day=pl.Series([date(2020, 1, 2), None, None]),
        tags=pl.Series([["a"], None, []]),
        level=pl.Series(["x", None, "y"], dtype=pl.Categorical),
    )
    pairs.write_parquet(tmp_path / "in.parquet")
    done = cli("compare", four.name, tmp_path / "in.parquet", "-o", tmp_path / "out.parquet")
    found = pl.read_parquet(tmp_path / "out.parquet")
    assert_frame_equal(found.drop("cosine_2"), pairs)
    assert found["cosine_2"].to_list() == pytest.approx([0.5, None, -1])
    assert "cosine_2" in done.stderr


def test_own_columns_of_csv_stay_exactly(four, tmp_path, cli):
    lines = [
        "a,b,zip,price,year,share,note",
        f"{A},{A},007,1.10,2001,0.5, padded ",
        f'{A},{D},12,-.5,,0.25,"title, ""abstract""\nowner"',
    ]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    printed = cli("compare", four.name, tmp_path / "in.csv", "--format", "csv").stdout
    assert printed == "".join(f"{line},{more}\n" for line, more in zip(lines, ["cosine", "1.0", "-1.0"], strict=True))
    types = antecede.compare(four, tmp_path / "in.csv").dtypes
    assert types[2:6] == [pl.String, pl.String, pl.Int64, pl.Float64]


SAVED = {
    "header": (f"x,y\n{A},{B}\n{A},{B}\n{D},{A}\n", ["x", "y"]),
    "no header": (f"{A},{B}\n{A},{B}\n{D},{A}", ["id_1", "id_2"]),
    "numbered header": (f"pat1,pat2\n{A},{B}\n{A},{B}\n{D},{A}", ["pat1", "pat2"]),
    "pandas without names": (f"0,1\n{A},{B}\n{A},{B}\n{D},{A}", ["0", "1"]),
    "row numbers": (f'"","x","y"\n"1","{A}","{B}"\n"2","{A}","{B}"\n"3","{D}","{A}"\n', ["row", "x", "y"]),
    "commas in ids": (f"6,859,910;{B}\r\n6,859,910;{B}\r\n{D};6,859,910\r\n", ["id_1", "id_2"]),
    "blanks in ids": (f"US 6859910 B2\t{B}\nUS 6859910 B2\t{B}\n{D}\t{A}\n", ["id_1", "id_2"]),
    "aligned": (f"x    y\n{A}  {B}\n{A}  {B}\n{D}      {A}\n", ["x", "y"]),
    "blank after comma": (f'x, y\n{A}, "{B}"\n{A}, {B}\n{D}, {A}\n', ["x", "y"]),
    "title": (f"\ufeffsep=;\nMy pairs;\n;\nx;y\n{A};{B}\n;\nx;y\n{A};{B}\n{D};{A}\n;\n", ["x", "y"]),
    "comment": (f"# made on Monday, by hand\nx,y\n{A},{B}\n\n{A},{B}\n{D},{A}\n# end\n", ["x", "y"]),
    "empty columns": (f",x,y,\n,{A},{B},\n,{A},{B},\n,{D},{A},\n", ["x", "y"]),
    "one name twice": (f"id|id\n{A}|{B}\n{A}|{B}\n{D}|{A}\n", ["id", "id_2"]),
    "json": (json.dumps([{"x": A, "y": B}, {"x": A, "y": B}, {"x": D, "y": A}]), ["x", "y"]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_text_table_as_people_save_it(four, tmp_path, name):
    text, columns = SAVED[name]
    (tmp_path / "pairs.txt").write_bytes(text.encode("utf-16" if name == "blanks in ids" else "utf-8"))
    found = antecede.compare(four, tmp_path / "pairs.txt")
    assert found.columns == [*columns, "cosine"]
    assert found["cosine"].to_list() == pytest.approx([0.5, 0.5, -1])


@pytest.mark.parametrize("first", ["EP7654321A1,10.5555/gone", f",{A}", f"gone,{D}"])
def test_a_first_row_of_unknown_ids_is_no_header(four, tmp_path, first):
    (tmp_path / "pairs.csv").write_text(f"{first}\n{A},{B}\n")
    assert antecede.compare(four, tmp_path / "pairs.csv")["cosine"].to_list() == pytest.approx([None, 0.5])


@pytest.mark.parametrize("header", [[], [["Pairs for table 2"], [], ["x", "y", "zip"]]])
def test_a_workbook_with_numbers_for_ids(four, tmp_path, header):
    with xlsxwriter.Workbook(tmp_path / "pairs.xlsx") as book:
        book.add_worksheet().write_row(0, 0, ["title", "notes"])
        sheet = book.add_worksheet()
        for number, row in enumerate([*header, [6859910, B, "007"], [6859910, B, "007"], [6859910, D, " 1"]]):
            sheet.write_row(number, 1, row)
    found = antecede.compare(four, tmp_path / "pairs.xlsx")
    assert found[:, :3].rows() == [(6859910, B, "007"), (6859910, B, "007"), (6859910, D, " 1")]
    assert found["cosine"].to_list() == pytest.approx([0.5, 0.5, -1])


def test_stata_in_and_out(four, tmp_path, cli):
    pyreadstat.write_dta(pl.DataFrame({"x": [6859910.0, None], "y": [B, A], "zip": ["007", "1"]}), tmp_path / "in.dta")
    assert cli("compare", four.name, tmp_path / "in.dta", "-o", tmp_path / "out.dta").returncode == 0
    found, _ = pyreadstat.read_dta(tmp_path / "out.dta", output_format="polars")
    assert found.rows() == [(6859910, B, "007", 0.5), (None, A, "1", None)]


@settings(max_examples=60)
@given(
    st.lists(st.tuples(*[st.text("ab ,;\"'=\n0é", max_size=5)] * 2), min_size=1, max_size=5), st.sampled_from(",;\t")
)
def test_any_cells_come_back_from_a_written_table(tmp_path_factory, cells, separator):
    frame = pl.DataFrame(
        [(A, B, f"x{one}", two or None) for one, two in cells], dict.fromkeys("abcd", pl.String), orient="row"
    )
    path = tmp_path_factory.mktemp("cells") / "pairs.csv"
    write_table([frame], path) if separator == "," else frame.drop("d").write_csv(path, separator=separator)
    found, _ = reader.read_pairs(path, lambda spellings: {A, B})
    assert found.cast(pl.String).equals(frame if separator == "," else frame.drop("d"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"x,y\n{A},{B}\n{A},{B},3\n", "line 3"),
        (f'x,y\n{A},"{B}\n{A},{B}\n', "never closed"),
        (f"x,y,z\n{A},{B},1\n{A},US2011", "cut short"),
        (f"{A}\n{B}\n", "two columns"),
        (" \n", "empty"),
        ("PAR1 and no more", "damaged"),
        ("<stata_dta> and no more", "damaged"),
    ],
)
def test_a_faulty_table_is_refused_and_nothing_is_written(four, tmp_path, cli, text, cause):
    (tmp_path / "pairs.csv").write_text(text)
    done = cli("compare", four.name, tmp_path / "pairs.csv", "-o", tmp_path / "out.csv")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr
    assert not (tmp_path / "out.csv").exists()


def test_percentiles_by_hand(four):
    # The six pairs have the cosines -1, -0.5, 0, 0, 0.5 and 0.87, and four of them share no word.
    pairs = table((A, D), (A, B), (A, A), (A, "x"))
    found = antecede.compare(four, pairs, measures=["cosine", "jaccard"], percentile=True)
    assert found["cosine_percentile"].to_list() == pytest.approx([100 * 0.5 / 6, 100 * 4.5 / 6, 100, None])
    assert found["jaccard_percentile"].to_list() == pytest.approx([100 * 2 / 6, 100 * 5.5 / 6, 100, None])


def test_sampled_percentiles_are_seeded_and_near_the_exact_ones(demo, monkeypatch):
    square = antecede.compare(demo, matrix=True)
    ids, cells = square["id"], square.drop("id").to_numpy()
    every = cells[~np.eye(len(ids), dtype=bool) & ~np.isnan(cells)]
    monkeypatch.setattr(percentiles, "PAIRS", 4_000)
    pairs = pl.DataFrame({"a": ids, "b": ids.shuffle(1)})
    first, again, other = (antecede.compare(demo, pairs, percentile=True, seed=seed).drop_nulls() for seed in (0, 0, 1))
    assert first.equals(again)
    assert not first.equals(other)
    np.testing.assert_allclose(first["cosine_percentile"], percentileofscore(every, first["cosine"], "mean"), atol=2.5)


def test_two_texts(demo, tmp_path, cli):
    texts = ["A copper valve", "A copper pump for water"]
    vectors = antecede.encode(pl.DataFrame({"id": ["1", "2"], "text": texts}))["vector"].to_numpy()
    (tmp_path / "draft.txt").write_text(texts[0])
    given = ["--file", tmp_path / "draft.txt", "--text", texts[1], "--measure", "cosine", "--measure", "jaccard"]
    assert cli("compare", demo.name, *given, "-o", tmp_path / "out.json").returncode == 0
    expected = {"cosine": vectors[0] @ vectors[1], "jaccard": 1 / 4}
    assert json.loads((tmp_path / "out.json").read_text()) == [pytest.approx(expected, abs=1e-5)]
    assert not any("copper" in path.read_text() for path in tmp_path.glob("out*"))


def test_the_end_of_a_long_text_counts(demo):
    start, end = (
        "The pump has a copper housing and a steel shaft. " * 85,
        "A vaccine against influenza in poultry. " * 50,
    )
    short, long = (antecede.compare(demo, texts=[text, "influenza vaccine"]).item() for text in (start, start + end))
    assert long > short + 0.03


def test_matrices_by_hand(four, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(job, "MATRIX_CELLS_PER_STEP", 6)
    (tmp_path / "ids.txt").write_text(f"6,859,910\n{D}\nUS1B1\n{B}\n{D}\n")
    assert cli("compare", four.name, tmp_path / "ids.txt", "--matrix", "-o", tmp_path / "m.parquet").returncode == 0
    found = pl.read_parquet(tmp_path / "m.parquet")
    assert found["id"].to_list() == found.columns[1:] == ["6,859,910", D, "US1B1", B]
    expected = [[1, -1, None, 0.5], [-1, 1, None, -0.5], [None] * 4, [0.5, -0.5, None, 1]]
    assert found.drop("id").rows() == [pytest.approx(row) for row in expected]
    two_lists = antecede.compare(four, table((A, B), (C, None)), matrix=True, measures="jaccard")
    assert two_lists.to_dict(as_series=False) == {"id": [A, C], B: pytest.approx([1 / 3, 1 / 4])}
    assert antecede.compare(four, table((A, "a title"), (C, "another")), matrix=True).columns == ["id", A, C]
    assert antecede.compare(four, matrix=True).shape == (5, 6)


def test_what_is_lacking_or_too_large_is_said(four, corpus, monkeypatch):
    pairs = table((A, B))
    corpus.add(pl.DataFrame({"id": [A, B], "title": ["copper valve", "copper pump"]}), defer_vectors=True)
    with pytest.raises(CorpusError, match="no vectors"):
        antecede.compare(corpus, pairs)
    assert antecede.compare(corpus, pairs, measures="jaccard")["jaccard"].item() == pytest.approx(1 / 3)
    with pytest.raises(CorpusError, match="need citations"):
        antecede.compare(four, pairs, measures="coupling")
    with pytest.raises(ModelError, match="train CORPUS topics"):
        antecede.compare(four, pairs, measures="lsa")
    monkeypatch.setattr(job, "MAX_MATRIX_SIDE", 4)
    wrong = {
        "no measure": {"pairs": pairs, "measures": "cosinus"},
        "one thing": {},
        "two texts": {"texts": ["one"]},
        "second text is empty": {"texts": ["one", " "]},
        "at most 4": {"matrix": True},
        "one measure": {"matrix": True, "measures": ["cosine", "tfidf"]},
        "seed": {"pairs": pairs, "seed": -1},
    }
    for cause, options in wrong.items():
        with pytest.raises(InputError, match=cause):
            antecede.compare(four, **options)


def test_the_terminal_shows_the_start_and_obeys_nothing(four, tmp_path, cli):
    table(*[(A, B)] * 60).with_columns(note=pl.lit("[red]\x1b[2J")).write_csv(tmp_path / "pairs.csv")
    done = cli("compare", four.name, tmp_path / "pairs.csv")
    assert done.stdout.count("0.5000") == done.stdout.count("[red] [2J") == 50
    assert "60 rows" in done.stderr
