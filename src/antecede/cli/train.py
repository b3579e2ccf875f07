"""The train command."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

import antecede
from antecede.cli.options import CorpusArgument
from antecede.cli.terminal import note, opened, printable
from antecede.errors import InputError

if TYPE_CHECKING:
    from antecede.learning.own_measures import MetricTraining, TopicTraining
    from antecede.learning.own_ranker import Training


class Trainable(StrEnum):
    ranker = "ranker"
    topics = "topics"
    metric = "metric"
    encoder = "encoder"


SETTINGS = {
    Trainable.ranker: "minutes",
    Trainable.topics: "topics",
    Trainable.metric: "on triplets c psd heat_map",
    Trainable.encoder: "output loss rate margin batch_size epochs layers before model",
}


def train(
    corpus: CorpusArgument,
    what: Annotated[Trainable, Argument(metavar="[ranker|topics|metric|encoder]")] = Trainable.ranker,
    seed: Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same model.")] = 0,
    minutes: Annotated[float | None, Option(metavar="10", help="ranker: the time it may take.")] = None,
    topics: Annotated[int | None, Option(metavar="100", help="topics: how many.")] = None,
    on: Annotated[str | None, Option(metavar="topics|vectors", help="metric: what it compares.")] = None,
    triplets: Annotated[int | None, Option(metavar="N", help="metric: how many to draw.")] = None,
    c: Annotated[float | None, Option("--c", metavar="0.01", help="metric: the largest step.")] = None,
    psd: Annotated[bool | None, Option("--psd", help="metric: make W positive semidefinite.")] = None,
    heat_map: Annotated[Path | None, Option(metavar="FILE", help="metric: draw W as .png, .svg or .pdf.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FOLDER", help="encoder: where it goes.")] = None,
    loss: Annotated[str | None, Option(metavar="contrastive|triplet", help="encoder: the loss.")] = None,
    rate: Annotated[float | None, Option(metavar="X", help="encoder: the peak learning rate.")] = None,
    margin: Annotated[float | None, Option(metavar="1", help="encoder: of the triplet loss.")] = None,
    batch_size: Annotated[int | None, Option(metavar="32", help="encoder: examples in a step.")] = None,
    epochs: Annotated[float | None, Option(metavar="X", help="encoder: passes over the examples.")] = None,
    layers: Annotated[int | None, Option(metavar="N", help="encoder: how many top layers learn.")] = None,
    before: Annotated[str | None, Option(metavar="DATE", help="encoder: learn only from earlier documents.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="encoder: the model to start from.")] = None,
) -> None:
    """Learn from a corpus's citations.

    With nothing named, improve its search: a ranker is kept only if it wins on later documents that it has not seen.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    for owner, names in SETTINGS.items():
        if owner is not what and (stray := sorted(given.keys() & names.split())):
            raise InputError(f"--{stray[0].replace('_', '-')} is a setting of `train CORPUS {owner}`")
    settings: dict[str, Any] = {name: given[name] for name in (*SETTINGS[what].split(), "seed") if name in given}
    with opened(corpus) as source:
        if what is Trainable.ranker:
            lines = _ranker(antecede.train_ranker(source, **settings))
        elif what is Trainable.topics:
            lines = _topics(antecede.train_topics(source, **settings))
        elif what is Trainable.metric:
            lines = _metric(antecede.train_metric(source, **settings))
        else:
            folder = settings.pop("output", f"{Path(corpus).expanduser().resolve()}-model")
            tuned = antecede.train_encoder(source, folder, **settings)
            lines = [str(tuned)] + [f"To use it: antecede switch {corpus} --model {folder}"] * tuned.improved
    for line in lines:
        echo(printable(line))


def _ranker(result: Training) -> list[str]:
    if result.cut_short:
        note("note: time ran out before all examples were gathered; --minutes allows more", "yellow")
    adopted = "Search now uses the trained ranker" + ", with a learned metric" * result.with_metric
    return [
        f"MAP@100 on {result.held_out:,} held-out documents from {result.cut} on: default {result.default_map:.3f}, "
        f"trained {result.trained_map:.3f} (ahead in {result.confidence:.0%} of bootstrap samples).",
        f"{adopted}." if result.adopted else "That is no clear win, so nothing has changed.",
    ]


def _topics(result: TopicTraining) -> list[str]:
    if result.outdated_metric:
        note("note: the corpus's metric was learned on other topics; train it again", "yellow")
    listed = [f"{number:>4}  {', '.join(words)}" for number, words in enumerate(result.words, 1)]
    return [*listed, f"Stored {len(listed)} topics from {result.abstracts:,} abstracts."]


def _metric(result: MetricTraining) -> list[str]:
    name, better = "oasis" if result.on == "topics" else "oasis-vectors", result.accuracy > result.identity_accuracy
    return [
        *(_topics(result.topics)[-1:] if result.topics else ()),
        f"Right triplets for {result.held_out:,} held-out documents: {result.identity_accuracy:.1%} before, "
        f"{result.accuracy:.1%} after learning from {result.triplets:,}.",
        f"Stored as the measure {name}" + ("." if better else ", though the plain cosine does as well here."),
        *([f"W is drawn in {result.heat_map}."] if result.heat_map else ()),
    ]
