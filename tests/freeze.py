"""Make the frozen corpus of a new format: `python tests/freeze.py`. One that exists is never made again."""

import json
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

from conftest import DEMO
from serving import finished_upload, served

import antecede
from antecede import Corpus, Document
from antecede.learning import own_ranker
from antecede.server.tokens import Tokens
from antecede.sources.service import Selection
from antecede.store.manifest import FORMAT
from antecede.syncing import memory

FROZEN = Path(__file__).parent / "frozen"
MEASURES = ["cosine", "topic-cosine", "oasis"]


def contents(corpus):
    """All that a user can get out of it with no encoding, as plain data."""
    documents = corpus.search(kind=["patent", "paper", "other"], top=1000, every_member=True)["id"].sort()
    with corpus.store.read() as snapshot:
        vectors = snapshot.vectors("id", documents).sort("id")
        passages = snapshot.passages("id", documents, ["id", "location", "place"]).sort("id", "place", "location")
        ranker = own_ranker.Ranker.read(snapshot.blob(own_ranker.BLOB))
    pairs = documents.head(12).to_frame().with_columns(other=documents.slice(1, 12))
    return {
        "info": corpus.info(),
        "documents": json.loads(corpus.show(*documents).write_json()),
        "vectors": dict(zip(vectors["id"], vectors["vector"].to_numpy()[:, :3].tolist(), strict=True)),
        "passages": passages.to_dicts(),
        "ranker": ranker.weights,
        "scores": antecede.compare(corpus, pairs, measures=MEASURES).select(MEASURES).to_dict(as_series=False),
        "subscriptions": [[one.source, one.follows, one.position] for one in memory.remembered(corpus)],
        "tokens": Tokens(corpus.name).list().to_dicts(),
    }


def made(folder):
    corpus = Corpus.open(folder, create=True)
    corpus.add(DEMO / "documents.jsonl", citations=DEMO / "citations.csv", passages=True)
    corpus.add(Document("doi:10.5555/invented", "An invented paper", other_ids=["pmid:1"], publication_date="2001-02"))
    antecede.train_topics(corpus, topics=6)
    antecede.train_metric(corpus, triplets=2000)
    with patch.multiple(own_ranker, MIN_CONFIDENCE=0, MIN_CITING_DOCUMENTS=20, _metric_helps=lambda _: True):
        antecede.train_ranker(corpus)  # so few records could never win its place
    memory.remember(corpus, memory.Subscription("openalex", Selection(query="icing"), position={"cursor": "abc"}))
    corpus.add(Document("waiting", "A record that awaits its vector"), defer_vectors=True)
    tokens = Tokens(folder)
    secrets = {"valid": tokens.create("lab", "write"), "revoked": tokens.create("former")}
    tokens.revoke("former")
    with served(folder) as server, server.client(secrets["valid"]) as api:
        api.post("corpora/own", files={"files": ("own.csv", "id,title\nown-1,Airship hangar")}).raise_for_status()
        finished_upload(api, "own")
    return {**contents(corpus), "secrets": secrets}


if __name__ == "__main__":
    target = FROZEN / f"format-{FORMAT}.tar.xz"
    assert not target.exists(), "a released format's corpus must stay as it is"
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "expected.json").write_text(json.dumps(made(Path(scratch, "corpus")), indent=1))
        Path(scratch, "corpus.log").unlink()
        shutil.make_archive(FROZEN / f"format-{FORMAT}", "xztar", scratch)
