"""Attention in which each token sees only its neighbours, at a cost in step with the text's length."""

import numpy as np

from antecede.encoder.graph import Graph

QUERIES_PER_BLOCK = 64
# Up to here, cutting a text into blocks saves less than it costs.
MAX_UNCUT = 224


class Window:
    """For one number of queries, which are a text's first tokens, and one of keys."""

    def __init__(self, graph: Graph, queries: str, keys: str, reach: int) -> None:
        self._graph, op = graph, graph.op
        if graph.arithmetic == "padded":  # a GPU is quicker with one masked product
            down = op("Unsqueeze", graph.positions(queries), np.array([0, 1, 3]))
            across = op("Unsqueeze", graph.positions(keys), np.array([0, 1, 2]))
        else:
            self._length, held = graph.length(queries), graph.length(keys)
            is_long = op("Greater", self._length, np.array(MAX_UNCUT))
            size = op("Where", is_long, np.array(QUERIES_PER_BLOCK), self._length)
            starts = op("Unsqueeze", op("Range", np.array(0), self._length, size), np.array([1]))
            seen = op("Min", held, op("Add", size, np.array(2 * reach)))
            first_seen = op("Clip", op("Sub", starts, np.array(reach)), np.array(0), op("Sub", held, seen))
            self._queries = op("Min", op("Add", starts, graph.count(size)), op("Sub", self._length, np.array(1)))
            self._keys = op("Add", first_seen, graph.count(seen))
            down = op("Unsqueeze", self._queries, np.array([1, 3]))
            across = op("Unsqueeze", self._keys, np.array([1, 2]))
        too_far = op("Greater", op("Abs", op("Sub", across, down)), np.array(reach))
        self._mask = op("Where", too_far, np.array(-1e4, np.float32), np.array(0, np.float32))

    def attend(self, queries: str, keys: str, values: str, heads: int) -> str:
        graph, op = self._graph, self._graph.op
        if graph.arithmetic == "padded":
            return graph.attend(queries, keys, values, heads, self._mask)
        parts = (queries, self._queries), (keys, self._keys), (values, self._keys)
        queries, keys, values = (op("Gather", op("Squeeze", x, np.array([0])), places) for x, places in parts)
        rows = op("Flatten", graph.attend(queries, keys, values, heads, self._mask), axis=2)
        return op("Unsqueeze", op("Gather", rows, graph.count(self._length)), np.array([0]))
