"""Three real nodes with one replica, killed with no warning."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from clusters import call, running
from serving import until

from antecede import Corpus
from antecede.errors import UnavailableError
from antecede.store.opensearch import client, writer

BATCH, BATCHES = 500, 6


def batch(number):
    """Each also changes all that the one before it added."""
    rows = pl.int_range(max(0, number - 1) * BATCH, (number + 1) * BATCH)
    return pl.select(
        id=rows.cast(str),
        title=pl.format("pump {}", rows % 20),
        year=2000 + number,
        citations=pl.concat_list((rows // 2).cast(str), pl.lit("outside")),
    )


def test_nodes_die_during_add_and_during_searches(monkeypatch):
    monkeypatch.setattr(client, "READ_PATIENCE", 60)  # for a machine that three nodes share with other tests
    monkeypatch.setattr(writer, "BYTES_PER_BULK", 50_000)
    with running(3) as nodes, ThreadPoolExecutor(1) as searcher:
        address = f"opensearch://{','.join(node.address for node in nodes)}"
        corpus = Corpus.open(f"{address}/safe?shards=3&replicas=1", create=True)
        corpus.add(batch(0))
        unsafe = Corpus.open(f"{address}/unsafe?shards=3&replicas=0", create=True)
        unsafe.add(batch(0), defer_vectors=True)
        nodes[0].wait(3)
        reader, sizes, ended = Corpus.open(corpus.name), [], []

        def search():
            while not ended:
                assert len(reader.search("pump", top=50)) == 50
                sizes.append(reader.info()["documents"])

        searching = searcher.submit(search)
        # The worst loss: the node that leads the cluster and that the writer is talking to, amid a bulk.
        leader = nodes[int(call(nodes[0].address, "GET", "_cat/cluster_manager?format=json")[0]["node"])]
        corpus.store.client._current = reader.store.client._current = nodes.index(leader)
        bulk, sent = corpus.store.client.bulk, []

        def bulk_and_kill(*arguments):
            sent.append(1)
            if len(sent) == 20:
                leader.kill()
            return bulk(*arguments)

        monkeypatch.setattr(corpus.store.client, "bulk", bulk_and_kill)
        try:
            for number in range(1, BATCHES):
                corpus.add(batch(number))
            assert leader.process.poll() is not None
            until(lambda: searching.done() or sizes[-1] == BATCH * BATCHES)
        finally:
            ended.append(True)
        searching.result()
        assert sizes == sorted(sizes) and all(size % BATCH == 0 for size in sizes)
        stored = corpus.search(kind="other", top=10_000).select(pl.col("id").cast(int), "year").sort("id")
        assert stored.rows() == [(n, 2000 + min(BATCHES - 1, n // BATCH + 1)) for n in range(BATCH * BATCHES)]
        facts = corpus.info()
        assert (facts["vectors"], facts["citations"], corpus.check()) == (BATCH * BATCHES, 2 * BATCH * BATCHES, [])

        monkeypatch.setattr(client, "READ_PATIENCE", 0.5)
        with pytest.raises(UnavailableError):  # a third of it is gone, which must not give a shorter list
            unsafe.search("pump")
        for node in nodes:
            node.kill()
        with pytest.raises(UnavailableError, match="Connection refused"):
            corpus.search("pump")
