"""Train the ranker that ships in the package: `python -m scripts.train_default_ranker`.

Each set gives only its documents from before the cut of the cut-off protocol, so no test query is ever trained on.
"""

from collections.abc import Sequence

from antecede.evaluation.split import History, corpus_before
from antecede.learning.examples import Example, examples, periods
from antecede.learning.weights import LOCAL, fit_weights
from antecede.search.engine import Engine
from antecede.search.ranker import DEFAULT_FILE, Ranker
from benchmarks import shared

SETS = ("ultrasound", "ieee_vis", "nuclear_g21", "hair_dryer", "hydrogen")


def training_examples(name: str) -> list[Example]:
    with shared.corpus(name).engine() as whole:
        history = History(whole.snapshot)
        with corpus_before(whole.snapshot, history.cut()) as earlier:
            engine = Engine(earlier)
            return [found for span in periods(history, history.cut()) for found in examples(engine, history, span)]


def general_ranker(found: Sequence[Example]) -> Ranker:
    return Ranker(fit_weights(found, without=LOCAL))


if __name__ == "__main__":
    found = [example for name in SETS for example in training_examples(name)]
    path = shared.ROOT / "src" / "antecede" / "search" / DEFAULT_FILE
    path.write_bytes(general_ranker(found).stored)
    print(f"trained on {len(found):,} examples; wrote {path.name}")
