"""Records written out here are invented."""

import pytest
from capped import outcomes
from expected import assert_holds, expected_lines, gathered
from hypothesis import given
from hypothesis import strategies as st

from antecede.readers.papers import bibtex, ris
from antecede.readers.papers.latex import plain
from antecede.readers.text import TextFile


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("bibliographies") / "file"

    def read(text):
        path.write_bytes(text.encode())
        [reader] = [reader for reader in (ris, bibtex) if reader.recognises(text)]
        documents, _, rejections = gathered(reader.read(TextFile.at(path, "file")))
        return documents, [str(rejection) for rejection in rejections]

    return read


def record(kind="JOUR", **tags):
    return "".join(f"{tag}  - {value}\n" for tag, value in {"TY": kind, **tags, "ER": ""}.items())


def published(document):
    return str(document["publication_date"] or document["publication_period"] or document["year"])


@pytest.mark.parametrize(("folder", "reader"), [("ris", ris), ("bibtex", bibtex)])
def test_expected_lines(shared, folder, reader):
    lines = expected_lines(shared, folder)
    assert lines
    for line in lines:
        assert_holds(line, reader.read(TextFile.at(shared / "formats" / line["file"], "sample")))


def test_only_their_own_samples_are_recognised(shared):
    for path in (shared / "formats" / "samples").glob("*/*"):
        start = path.read_bytes()[: 2**16].decode(errors="replace")
        assert (ris.recognises(start), bibtex.recognises(start)) == (path.suffix == ".ris", path.suffix == ".bib")
    assert not bibtex.recognises("# Plate\n\nCite as:\n```\n@misc{a,\n title={Plate}}\n```")


def test_ris_as_publishers_write_it(read):
    text = record(T1="A <i>cold</i>\n  plate", A1="Doe, J.\nRoe, R.", N2="If a<b\n\nand c>d.", LA="English")
    text = text.replace("ER", "DO  - https://doi.org/10.1000/ABC\nAN  - 123\nDB  - PubMed\nC2  - PMC45\nER")
    [found], rejections = read("Provider: A press\nContent: text/plain\n\n1.\n" + text.replace("\n", "\r\n"))
    assert (found["title"], found["abstract"], found["language"]) == ("A cold plate", "If a<b and c>d.", "en")
    assert (found["id"], found["other_ids"]) == ("doi:10.1000/abc", ["pmid:123", "pmcid:PMC45"])
    assert (found["authors"], rejections) == (["Doe, J.", "Roe, R."], [])


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"PY": "2024///"}, "2024"),
        ({"Y1": "2024/05//Spring"}, "2024-05"),
        ({"PY": "2024", "DA": "2024/05/06/"}, "2024-05-06"),
        ({"PY": "2024", "DA": "Mar 15"}, "2024-03-15"),
        ({"PY": "2024", "DA": "March 15"}, "2024-03-15"),
        ({"PY": "2024", "DA": "Jul-Aug"}, "2024"),
        ({"PY": "2024", "DA": "03/04/2024"}, "2024"),
        ({"DA": "23/04/2024"}, "2024-04-23"),
        ({"DA": "20240423"}, "2024-04-23"),
        ({"PY": "1999", "DA": "2024/01/02"}, "1999"),
        ({"PY": "in press"}, "None"),
    ],
)
def test_ris_dates_are_never_guessed(read, tags, expected):
    assert published(read(record(TI="T", **tags))[0][0]) == expected


def test_ris_patents_old_and_new(read):
    new = record(
        "PAT", TI="Fan", AU="Doe, J", SN="1234567 B1", C3="European", PB="Acme", C1="2001/02/03/", C2="2004/05/06/"
    )
    old = record("PAT", T1="Fan", A1="Doe, J", IS="4,000,001", A2="Acme", Y2="2001/2/3", Y1="2004/5/6", M1="F04D 25/08")
    documents, _ = read(new + old)
    assert [(d["id"], d["classifications"]) for d in documents] == [("EP1234567B1", []), ("US4000001", ["F04D25/08"])]
    for found in documents:
        assert (found["kind"], found["inventors"], found["organisations"]) == ("patent", ["Doe, J"], ["Acme"])
        assert (str(found["filing_date"]), published(found)) == ("2001-02-03", "2004-05-06")


def test_a_patent_from_the_lens_is_dated_by_its_publication(read):
    dates = {"C2": "2020/07/07", "PY": "2020", "DA": "2020/01/22", "C1": "2020/01/22"}
    [found], _ = read(record("PAT", SN="US 10000001 B1", M1="US 202016000001 A", TI="Fan", **dates))
    assert (found["id"], found["other_ids"]) == ("US10000001B1", ["application:US16000001"])
    assert (published(found), str(found["filing_date"])) == ("2020-07-07", "2020-01-22")


def test_a_broken_ris_record_costs_only_itself(read):
    documents, rejections = read(
        "TY  - JOUR\nTI  - No end\n" + record(PY="2001") + record(TI="B") + "TY  - JOUR\nTI  - Cu"
    )
    assert [found["title"] for found in documents] == ["No end", "B"]
    assert rejections == [
        "file, line 3: no title and no id",
        "file, line 9: the record has no closing ER: the file is cut short",
    ]


def test_a_paper_without_ids_is_the_same_in_both_formats(read):
    [one], _ = read(record(TI="Cold plates", AU="Mu\u0308ller, Jan", PY="2001"))
    [other], _ = read(r'@book{k, title = "{C}old Plates", author = {J. M{\"u}ller}, year = 2001}')
    assert one["id"] == other["id"]


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"Erd\H{o}s, \v Sim\'{\i}k, {\L}ukasz, Fran\c cois, Stra\ss e", "Erdős, Šimík, Łukasz, François, Straße"),
        (r"\emph{In vivo} {\it and} \textbf{{DNA}} in \LaTeX{} \& more", "In vivo and DNA in LaTeX & more"),
        (r"50% of R&D, 5\% at ~3 K, Fig.~2", "50% of R&D, 5% at ~3 K, Fig. 2"),
        (r"CO$_2$ and $\mu$m for \$5, $6 or $7", "CO2 and μm for $5, $6 or $7"),
        (r"``a''---b \url{c} 5\textdegree{}", "“a”—b c 5°"),
    ],
)
def test_latex(latex, expected):
    assert plain(latex) == expected


def test_bibtex_strings_comments_and_crossref(read):
    documents, rejections = read(
        r"""% @article{gone, title={Gone}}
        @STRING{ cp = "Cold " # {plate} } @comment{jabref-meta: x;}
        @preamble{"\newcommand{\x}{y}"}
        @InProceedings{a, Title = CP # "s of {"}old{"}", crossref = {Whole},
          % year = 1900,
          author = {{Acme and Sons} and Doe,
                    Jane AND others}, doi = {doi:10.1000/a\_b}}
        @article(a, title = {Same key}, title = {Twice}, year = 2001, % a remark
          month = jun, eprint = {0101.00001v2}, archivePrefix = {arXiv})
        @online{c, title = {Dated}, subtitle = {well}, date = {2003-04-05/2003-04-09}, langid = {ngerman}}
        @proceedings{whole, title = {Whole}, year = {1999}, month = {11}}
        """
    )
    assert not rejections
    assert [(found["title"], published(found)) for found in documents] == [
        ("Same key", "2001-06"),
        ("Dated: well", "2003-04-05"),
        ("Whole", "1999-11"),
        ('Cold plates of "old"', "1999-11"),
    ]
    assert (documents[0]["id"], documents[1]["language"]) == ("arxiv:0101.00001", "de")
    assert (documents[3]["id"], documents[3]["authors"]) == ("doi:10.1000/a_b", ["Acme and Sons", "Doe, Jane"])


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("@patent{k, number={US 5,000,001 A}", "US5000001A"),
        ("@patent{k, number={1234567}, type={patenteu}", "EP1234567"),
        ("@patent{k, number={5000001}, nationality={United States}", "US5000001"),
        ("@patent{k, url={https://patents.google.com/patent/DE102004000001A1/en}", "DE102004000001A1"),
        ("@misc{k, note={US Patent 6,000,001}", "US6000001"),
        ("@misc{k, note={US Patent App. 12/345,678}", "ref:"),
        ("@patent{k, number={5000001}", "ref:"),
    ],
)
def test_bibtex_patents(read, entry, expected):
    rest = ", title={Fan}, author={Doe, J}, holder={{Acme}}, year=2001, month=sep # {~4}, yearfiled=1998}"
    [found], _ = read(entry + rest)
    assert (found["id"][:4] if expected == "ref:" else found["id"], found["kind"]) == (expected, "patent")
    assert (found["inventors"], found["organisations"]) == (["Doe, J"], ["Acme"])
    assert (published(found), found["filing_period"]) == ("2001-09-04", "1998")


@pytest.mark.parametrize(
    "broken",
    ["@book{b, title={Open,\n year=1}", '@book{b, title="Open}', "@book{b, title={A}\n year={1}}", "@book{b, year=1}"],
)
def test_a_broken_bibtex_entry_costs_only_itself(read, broken):
    documents, [rejection] = read(f"@book{{a, title={{A}}}}\n{broken}\n@book{{c, title={{C}}}}\n")
    assert [found["title"] for found in documents] == ["A", "C"]
    assert rejection.startswith("file, line 2")


@given(st.integers(2, 36))
def test_bibtex_cut_anywhere_says_so(read, length):
    documents, [rejection] = read("@book{a, title={A}}\n" + '@book{b,\n title={B {b}}, year="2001"\n}'[:length])
    assert (len(documents), "cut short" in rejection) == (1, True)


def test_limits_within_a_cap(tmp_path):
    doubling = "".join(f"@string{{s{n + 1} = s{n} # s{n}}}\n" for n in range(60))
    files = {
        "strings.bib": "@string{s0 = {ab}}\n" + doubling + "@book{a, title={A}}",
        "long.bib": "@book{b, title={" + "word\n" * 1_000_000 + "}}\n@book{a, title={A}}",
        "long.ris": record(TI="A") + record(AB=("word " * 200 + "\n") * 70_000),
        "deep.bib": "@book{a, title=" + "{" * 100_000 + "A" + "}" * 100_001,
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    *refused, deep = outcomes(*(tmp_path / name for name in files))
    assert all(line.startswith("1 read") and "limit" in line for line in refused)
    assert deep == "1 read"
