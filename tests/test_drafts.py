"""All drafts here are invented."""

import io
import os
import re
import threading
import zipfile

import pypdf
import pytest
from capped import outcomes
from hypothesis import given
from hypothesis import strategies as st
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from antecede.errors import InputError
from antecede.readers import read_draft
from antecede.readers.drafts import draft_document
from antecede.readers.drafts.sections import sections

PARTS = {
    "title": "Cooling plate for cells",
    "abstract": "A plate cools cells. It has channels.",
    "claims": "1. A plate with: a channel; and an inlet.\n2. The plate of claim 1.",
    "description": "Background\nCells get hot.",
}
MARKDOWN = """# Cooling plate for cells

## Abstract

A plate cools cells.
It has channels.

## Background

Cells get hot.

## Claims

1. A plate with:
   a channel; and
   an inlet.
2. The plate of claim
   1.
"""
TEXT = """TITLE: Cooling plate for cells
Background
Cells get hot.

What is claimed is:
1. A plate with: a channel; and an inlet.

2. The plate of claim 1.
ABSTRACT OF THE DISCLOSURE
A plate cools cells. It has channels.
"""
UNDERLINED = MARKDOWN.replace("# Cooling plate for cells", "Cooling plate for cells\n=====").replace(
    "## Abstract\n\n", "**Abstract:** "
)
NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
NUMBERING = """<w:abstractNum w:abstractNumId="0">
<w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>
<w:lvl w:ilvl="1"><w:start w:val="1"/><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="(%2)"/></w:lvl>
<w:lvl w:ilvl="2"><w:start w:val="4"/><w:numFmt w:val="upperRoman"/><w:lvlText w:val="%1.%3"/></w:lvl></w:abstractNum>
<w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0"><w:start w:val="1"/><mc:AlternateContent><mc:Choice>
<w:numFmt w:val="custom" w:format="0001, 0002, ..."/></mc:Choice></mc:AlternateContent><w:lvlText w:val="[%1]"/></w:lvl>
</w:abstractNum>
<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="3"><w:abstractNumId w:val="1"/></w:num>
<w:num w:numId="2"><w:abstractNumId w:val="0"/>
<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>"""
STYLES = """<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>
<w:style w:styleId="Claim"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>
<w:style w:styleId="Dependent"><w:basedOn w:val="Claim"/></w:style>"""


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def paragraph(content, style=None, number=None, level=0, struck=False):
    marks = f'<w:pStyle w:val="{style}"/>' if style else ""
    marks += "" if number is None else f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{number}"/></w:numPr>'
    marks += "<w:rPr><w:del/></w:rPr>" * struck
    return f"<w:p><w:pPr>{marks}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def word(*body, prologue="", **parts):
    parts = {"document": f"<w:body>{''.join(body)}</w:body>", "numbering": NUMBERING, "styles": STYLES, **parts}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(f"word/{name}.xml", f"{prologue}<w:{name} {NAMESPACES}>{content}</w:{name}>")
    return buffer.getvalue()


def pdf(*pages, password=None, padding=0):
    writer = pypdf.PdfWriter()
    names = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in names.items()})
    for text in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
        content = DecodedStreamObject()
        lines = "".join(f"({line}) Tj T* " for line in text.splitlines())
        content.set_data(f"BT /F 10 Tf 14 TL 50 750 Td {lines}ET".encode() + b" " * padding)
        page.replace_contents(content.flate_encode(1))
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


WORD = word(
    paragraph("Cooling plate for cells", "Title"),
    paragraph("Abstract", "berschrift1"),
    paragraph("A plate cools cells. It has channels."),
    paragraph("Background", "berschrift1"),
    paragraph("Cells get hot."),
    paragraph("CLAIMS"),
    paragraph("A plate with:", "Claim"),
    paragraph("a channel; and an inlet.", "Claim", number=0),
    paragraph("The plate of claim 1.", "Dependent"),
)


@pytest.fixture
def save(tmp_path):
    def save(content, name="draft"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "content",
    [MARKDOWN, UNDERLINED, TEXT, TEXT.replace("\n", "\r\n").encode("utf-16"), WORD, pdf(TEXT), pdf(TEXT, password="")],
    ids=["markdown", "underlined", "text", "windows", "word", "pdf", "pdf closed to editing"],
)
def test_each_kind_of_draft_gives_the_same_parts(save, content):
    document = draft_document(save(content), "2024/plate.txt")
    assert {part: getattr(document, part) for part in PARTS} == PARTS
    assert (document.id, document.kind, document.publication_date) == ("2024/plate.txt", "other", None)


def test_running_text_is_no_title_and_no_heading():
    parts = sections("A plate that cools cells, as set out in the\nclaims.\n\nIt has channels.")
    assert parts == {
        **dict.fromkeys(PARTS),
        "description": "A plate that cools cells, as set out in the claims.\nIt has channels.",
    }


def test_any_marked_heading_ends_the_abstract(save):
    marked = word(paragraph("Abstract"), paragraph("Short."), paragraph("Costs", "berschrift1"), paragraph("Low."))
    for content in (marked, "Abstract\nShort.\n# Costs\nLow."):
        document = draft_document(save(content), "d")
        assert (document.abstract, document.description) == ("Short.", "Costs\nLow.")


SHAPES = ["{}", "# {}", "**{}**", "1. {}", "{}.", "Title: {}", "Abstract: {}", "{}\nClaims", "{}\n\nTitle", "{}\n==="]


@given(st.lists(st.sampled_from(SHAPES), min_size=1, max_size=12))
def test_no_word_is_lost_or_repeated(shapes):
    parts = sections("\n".join(shape.format(f"word{number}") for number, shape in enumerate(shapes)))
    found = re.findall(r"word(\d+)", " ".join(filter(None, parts.values())))
    assert sorted(map(int, found)) == list(range(len(shapes)))


def test_word_reads_as_with_changes_accepted(save):
    deleted = "<w:del><w:r><w:delText>steel</w:delText><w:tab/></w:r></w:del>"
    box = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    row = "<w:tr>{}<w:tc>{}</w:tc><w:tc>{}</w:tc></w:tr>".format
    content = word(
        paragraph(
            f"{run('A ')}{deleted}<w:ins>{run('copper')}</w:ins><w:moveFrom>{run('moved')}</w:moveFrom>", "Claim"
        ),
        paragraph(deleted, "Claim", struck=True),
        paragraph("Two ", "Claim", struck=True),
        paragraph("joined", "Claim"),
        "<w:tbl>" + row("", paragraph("Flow"), paragraph("3")),
        row("<w:trPr><w:del/></w:trPr>", paragraph("x"), "") + "</w:tbl>",
        paragraph(
            f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
        ),
        paragraph(run("5 ") + '<w:r><w:sym w:font="Symbol" w:char="F06D"/><w:instrText>REF</w:instrText></w:r>'),
        footnotes=f"<w:footnote>{paragraph('A note.')}</w:footnote>",
    )
    assert read_draft(save(content)) == "1. A copper\n2. Two joined\nFlow\t3\nBoxed\n5 μ\n\nNotes\nA note."


def test_word_numbering(save):
    places = [(3, 0), (1, 0), (1, 1), (1, 1), (1, 2), (3, 0), (1, 0), (1, 1), (2, 0), (2, 0)]
    text = read_draft(save(word(*(paragraph("x", number=number, level=level) for number, level in places))))
    assert text.split()[::2] == ["[0001]", "1.", "(a)", "(b)", "1.IV", "[0002]", "2.", "(a)", "1.", "2."]


def test_word_loads_no_outside_entity(save):
    secret = save("hidden", "secret.txt")
    prologue = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    assert read_draft(save(word(paragraph("shown&e;"), prologue=prologue))) == "shown"


def test_pdf_words_are_mended_and_pages_without_text_are_named(save, caplog):
    text = read_draft(save(pdf("A battery, a bat-\ntery and a self-\ncooling plate", "")))
    assert text == "A battery, a battery and a self-cooling plate"
    assert "no text on page 2" in caplog.text


def zipped(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pdf("", ""), "no text, probably scanned"),
        (pdf(TEXT, password="secret"), "PDF with a password"),
        (pdf(TEXT)[:300], "PDF that is damaged or cut short"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), r"old Word.*\.docx"),
        (WORD[:-200], "damaged or cut short"),
        (word("<w:p>"), "damaged or cut short"),
        (word("<w:sdt>" * 5000 + "</w:sdt>" * 5000), "depth"),
        (zipped("notes.txt", "a"), "a ZIP archive, not a draft"),
        (b"{\\rtf1 a}", "RTF"),
        (b"Some words\0 and more words than that.", "not text"),
        (b"", "is empty"),
        (word(paragraph(" ")), "is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(save, content, cause):
    with pytest.raises(InputError, match=f"^mine .*{cause}"):
        draft_document(save(content), "mine")


def test_a_missing_draft_and_a_pipe(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_draft(pipe := tmp_path / "pipe")
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[WORD], daemon=True).start()
    assert read_draft(pipe).endswith("2. The plate of claim 1.")


def with_form(content, times):
    """A page that draws the first page of that PDF so many times."""
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(content))
    page, form, drawing = writer.pages[0], DecodedStreamObject(), DecodedStreamObject()
    form.set_data(page.get_contents().get_data())
    form.update(
        {NameObject("/Subtype"): NameObject("/Form"), NameObject("/Resources"): DictionaryObject(page["/Resources"])}
    )
    page["/Resources"][NameObject("/XObject")] = DictionaryObject({NameObject("/X"): writer._add_object(form)})
    drawing.set_data(b"/X Do " * times)
    page.replace_contents(drawing)
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def test_text_in_a_pdf_form_is_read(save):
    assert read_draft(save(with_form(pdf("A plate"), 1))) == "A plate"


def test_files_that_expand_are_refused_within_a_cap(save):
    files = [word(" " * 70_000_000), word("<w:p/>" * 4_000_000), pdf("a", padding=40_000_000)]
    files += [pdf(*"abcd", padding=10_000_000), with_form(pdf("a", padding=1_000_000), 4000)]
    said = outcomes(*(save(content, f"{number}.draft") for number, content in enumerate(files)))
    assert ["limit" in line for line in said] == [True] * 5
