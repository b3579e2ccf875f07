"""Logic Mill's queries. Each public method is the field of its name."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist

from antecede import browsing
from antecede.corpus import Corpus
from antecede.encoder.runtime import Vectors
from antecede.errors import CorpusError, InputError, UnknownIdError
from antecede.search import lookup
from antecede.search.filters import valid_text
from antecede.search.timing import IS_LATE
from antecede.server import limits
from antecede.server.logic_mill.indices import KINDS, MODELS, Index
from antecede.server.refusals import RefusalError
from antecede.server.service import Service
from antecede.server.shelf import PUBLIC

Given = dict[str, Any]
Named = tuple[str | None, str | None]
"""An index and an id."""

DEFAULT_AMOUNT = 25
ALLOWANCES = {
    "texts": limits.TEXTS,
    "characters": limits.BATCH_CHARACTERS,
    "ids": limits.IDS,
    "searches": limits.GRAPHQL_SEARCHES,
    "numbers": limits.GRAPHQL_NUMBERS,
}
METRICS = {"cosine": "cosine", "l1": "cityblock", "l2": "euclidean"}


class Resolvers:
    """For one request, whose fields share its allowances. An error in a list stands for that item alone."""

    def __init__(self, service: Service, user: str | None) -> None:
        self._service, self._user = service, user
        self._spent: Counter[str] = Counter()

    def Version(self, _: Any) -> str:
        return "0.1"

    def IndicesNames(self, _: Any) -> list[Given]:
        sizes = {name: self._index(name, None).size() for name in KINDS}
        if not sizes["other"]:
            del sizes["other"]
        for name in self._service.uploads.names(self._user) if self._user else ():
            try:
                sizes[name] = self._index(name, None).size()
            except InputError:  # its first upload has stored nothing yet
                sizes[name] = 0
        return [{"name": name, "amountOfDocuments": size} for name, size in sizes.items()]

    def Document(self, _: Any, index: str, id: str) -> Given | Exception:
        return self._each([(index, id)], None, self._documents)[0]  # type: ignore[no-any-return]

    def Documents(self, _: Any, data: list[Given | None] | None = None) -> list[Given | Exception]:
        return self._each([_named(item, "index", "id") for item in data or ()], None, self._documents)

    def encodeDocument(self, _: Any, data: Given | None = None, model: str | None = None) -> list[float]:
        return list(self._encoded([data], model)[0].tolist())

    def encodeDocuments(self, _: Any, data: list[Given | None] | None = None, model: str | None = None) -> list[Given]:
        items = data or []
        usable = [item for item in items if any(_text(item))]
        vectors = iter(self._encoded(usable, model).tolist())
        empty = InputError("the document has no text")
        return [
            {"id": (item or {}).get("id"), "embedding": next(vectors) if any(_text(item)) else empty} for item in items
        ]

    def encodeDocumentAndSimilarityCalculation(
        self,
        _: Any,
        data: list[Given | None] | None = None,
        similarityMetric: str | None = None,
        model: str | None = None,
    ) -> Given:
        if len(items := data or []) > limits.MATRIX_TEXTS:
            raise RefusalError(400, f"a matrix takes at most {limits.MATRIX_TEXTS} texts")
        self._spend("numbers", len(items) ** 2)
        vectors, labels = self._encoded(items, model), [{"id": (item or {}).get("id")} for item in items]
        scores = _scores(vectors, vectors, similarityMetric).tolist() if items else []
        return {"similarities": scores, "xs": labels, "ys": labels}

    def retrieveDocumentAndSimilarityCalculation(
        self,
        _: Any,
        data: list[Given | None] | None = None,
        similarityMetric: str | None = None,
        model: str | None = None,
    ) -> list[Given]:
        pairs = [item or {} for item in data or ()]
        ends = [_named(pair, f"{end}Index", f"{end}Id") for pair in pairs for end in ("source", "target")]
        vectors = self._each(ends, model, _stored_vectors)

        def score(*both: Vectors | Exception) -> float | Exception:
            failed = [end for end in both if isinstance(end, Exception)]
            return failed[0] if failed else float(_scores(*map(np.atleast_2d, both), similarityMetric)[0, 0])  # type: ignore[arg-type,call-arg]

        return [{**pair, "score": score(*vectors[2 * place : 2 * place + 2])} for place, pair in enumerate(pairs)]

    def SimilaritySearch(self, _: Any, index: str, id: str, model: str | None = None, **options: Any) -> list[Given]:
        learned = options.get("ranking") == "learned"
        [query] = self._each([(index, id)], model, _summaries if learned else _stored_vectors)
        if isinstance(query, Exception):
            raise query
        return self._search(query, model, **options)

    def encodeDocumentAndSimilaritySearch(
        self, _: Any, data: list[Given | None] | None = None, model: str | None = None, **options: Any
    ) -> list[Given]:
        if options.get("ranking") == "learned":
            text = ". ".join(filter(None, _text({"parts": data})))
            self._spend("characters", len(text) * len(options.get("indices") or KINDS))
            return self._search(text, model, **options)
        return self._search(self._encoded([{"parts": data}], model)[0], model, **options)

    def _search(
        self,
        query: Vectors | str,
        model: str | None,
        amount: int | None = None,
        indices: list[str | None] | None = None,
        ranking: str | None = None,
        classes: list[str] | None = None,
        **dates: str | None,
    ) -> list[Given]:
        top = DEFAULT_AMOUNT if amount is None else amount
        if not 0 <= top <= limits.TOP:
            raise RefusalError(400, f"amount must be between 0 and {limits.TOP:,}")
        found = []
        for index in [self._index(name, model) for name in dict.fromkeys(indices or KINDS)] if top else ():
            self._spend("searches", 1)
            if not index.size():
                continue
            options: Given = {"top": top, "kind": index.kind, "classification": classes, **dates}
            options["every_member"] = index.name != "patents"
            if isinstance(query, str):
                hits = index.corpus.search(query, **options)
            else:
                hits = index.corpus.nearest(query, **options).hits
                hits = hits.with_columns(score=((1 + pl.col("score")) / 2).clip(0, 1))
            hits = hits.filter(~IS_LATE)
            for hit, document in zip(
                hits.iter_rows(named=True), self._documents(index, hits["id"].to_list()), strict=True
            ):
                found.append({**hit, "id": document["id"], "index": index.name, "document": document})
        return sorted(found, key=lambda hit: -hit["score"])

    def _each(
        self, named: Sequence[Named], model: str | None, fetch: Callable[[Index, list[str]], Sequence[Any]]
    ) -> list[Any]:
        """What `fetch` gives for each, or the error that says why there is nothing."""
        self._spend("ids", len(named))
        self._corpus(model)
        found: dict[Named, Any] = {}
        by_index: dict[str | None, dict[str | None, None]] = {}
        for name, id in named:
            by_index.setdefault(name, {})[id] = None
        for name, ids in by_index.items():
            try:
                index = self._index(name, model)
            except InputError as error:
                found |= {(name, id): InputError(str(error)) for id in ids}
                continue
            members = index.members([valid_text(id or "")[: limits.ID_CHARACTERS] for id in ids])
            fetched = iter(fetch(index, [member for member in members if member]))
            for id, member in zip(ids, members, strict=True):
                found[name, id] = next(fetched) if member else UnknownIdError(f"{name} has no document {id!r}")
        return [found[key] for key in named]

    def _documents(self, index: Index, members: list[str]) -> list[Given]:
        records = index.records(members)

        @cache
        def vectors(corpus: Corpus) -> dict[str, list[float]]:
            with corpus.store.read() as snapshot:
                held = pl.DataFrame({"member": members, "id": lookup.find(snapshot, pl.Series(members))})
                return dict(held.join(snapshot.vectors("id", held["id"]), "id").select("member", "vector").rows())

        def embedding(model: str, member: str, _: Any) -> list[float]:
            if index.kind:
                vector = vectors(self._corpus(model)).get(member, [])
            else:  # an upload has only the public corpus's model
                vector = [] if model in self._service.models else vectors(index.corpus).get(member, [])
            self._spend("numbers", len(vector))
            return vector

        return [
            records[member]
            | {
                field: [] if index.name == lacking else partial(embedding, model, member)
                for model, (field, lacking) in MODELS.items()
            }
            for member in members
        ]

    def _encoded(self, items: Sequence[Given | None], model: str | None) -> Vectors:
        texts = [_text(item) for item in items]
        self._spend("texts", len(texts))
        self._spend("characters", sum(len(part) for text in texts for part in text))
        return browsing.encoded(self._corpus(model), texts)

    def _corpus(self, model: str | None) -> Corpus:
        public = self._service.shelf.public
        if model is not None and model.lower() not in MODELS and model != browsing.model_of(public).short_name:
            raise InputError(f"there is no model {model!r}; choose from {', '.join(MODELS)}")
        return self._service.models.get((model or "").lower(), public)

    def _index(self, name: str | None, model: str | None) -> Index:
        if name in KINDS:
            return Index(name, self._corpus(model))
        try:
            if name and self._user and name != PUBLIC and (model or "").lower() not in self._service.models:
                return Index(name, self._service.shelf.corpus(self._user, [valid_text(name)]))
        except RefusalError:
            pass
        raise InputError(f"there is no index {name!r} for this model; IndicesNames lists them")

    def _spend(self, what: str, amount: int) -> None:
        self._spent[what] += amount
        if self._spent[what] > ALLOWANCES[what]:
            raise RefusalError(400, f"one request may have {ALLOWANCES[what]:,} {what}")


def _named(item: Given | None, index: str, id: str) -> Named:
    return (item or {}).get(index), (item or {}).get(id)


def _text(item: Given | None) -> tuple[str, str]:
    """Title and abstract. Other parts, such as `body`, count only where there is no abstract."""
    parts: dict[str, list[str]] = {"title": [], "abstract": [], "": []}
    for part in (item or {}).get("parts") or ():
        if part and (value := (part.get("value") or "").strip()):
            parts.get((part.get("key") or "").strip().lower(), parts[""]).append(value)
    return " ".join(parts["title"]), " ".join(parts["abstract"] or parts[""])


def _stored_vectors(index: Index, members: list[str]) -> list[Vectors | Exception]:
    with index.corpus.store.read() as snapshot:
        stored = snapshot.vectors("id", pl.Series(members, dtype=pl.String))
    vectors = dict(zip(stored["id"], stored["vector"].to_numpy(), strict=True))
    return [vectors.get(member, CorpusError(f"{member} has no vector")) for member in members]


def _summaries(index: Index, members: list[str]) -> list[str]:
    return [browsing.summary(index.corpus, [member]) for member in members]


def _scores(left: Vectors, right: Vectors, metric: str | None) -> Vectors:
    distances: Vectors = cdist(left, right, METRICS[metric or "cosine"])
    return distances if metric in ("l1", "l2") else 1 - distances
