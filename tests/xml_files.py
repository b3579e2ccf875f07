"""Reading XML and patent text for tests, and invented records to read."""

import json

from expected import gathered

from antecede.readers.collecting import collected
from antecede.readers.patents import aps, ep_text, ops_json
from antecede.readers.text import TextFile
from antecede.readers.xml import read_xml


def batches(path):
    if path.suffix == ".xml":
        return read_xml(path, path.name)
    file = TextFile.at(path, path.name)
    if path.suffix == ".json":
        reply = json.loads(path.read_bytes())
        assert ops_json.recognises(reply)
        return collected(ops_json.found(reply, path.name))
    [module] = [module for module in (aps, ep_text) if module.recognises(file.start(64_000))]
    return module.read(file)


def read(folder, content, suffix=".xml"):
    """Documents, citations and rejections."""
    path = folder / f"file{suffix}"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return gathered(batches(path))


def grant(number, title="A hinge", front="", body="", subset=" "):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE us-patent-grant SYSTEM "grant.dtd" [{subset}]>
<us-patent-grant lang="EN" id="us-patent-grant"><us-bibliographic-data-grant>
<publication-reference><document-id><country>US</country><doc-number>{number}</doc-number><kind>B1</kind>
<date>20200107</date></document-id></publication-reference>
<invention-title>{title}</invention-title>{front}</us-bibliographic-data-grant>{body}</us-patent-grant>
"""


def exchange(number, title="A hinge", status="C"):
    return (
        f'<exch:exchange-document country="EP" doc-number="{number}" kind="A1" status="{status}">'
        f'<exch:bibliographic-data><exch:invention-title lang="en">{title}</exch:invention-title>'
        "</exch:bibliographic-data></exch:exchange-document>"
    )


def package(*records):
    return f'<exch:exchange-documents xmlns:exch="urn:exchange">{"".join(records)}</exch:exchange-documents>'


def article(number, title="A hinge", issue="<Year>2020</Year>", more="", data=""):
    return f"""<PubmedArticle><MedlineCitation><PMID Version="1">{number}</PMID><Article>
<Journal><JournalIssue><PubDate>{issue}</PubDate></JournalIssue></Journal><ArticleTitle>{title}</ArticleTitle>{more}
</Article></MedlineCitation><PubmedData>{data}</PubmedData></PubmedArticle>
"""


def article_set(*records):
    return f'<?xml version="1.0"?>\n<PubmedArticleSet>\n{"".join(records)}</PubmedArticleSet>\n'
