"""Train the ranker that ships in the package: `python -m scripts.train_default_ranker`.

Each set gives only its documents from before the cut of the cut-off protocol, so no test query is ever trained on.
"""

from antecede.evaluation.split import History, corpus_before
from antecede.learning.examples import Example, examples
from antecede.learning.trees import fit_ranker
from antecede.progress import unwatched
from antecede.search.engine import Engine
from antecede.search.ranker import DEFAULT_FILE
from benchmarks import shared

SETS = ("ultrasound", "ieee_vis", "nuclear_g21", "hair_dryer", "hydrogen")


def training_examples(name: str) -> list[Example]:
    with shared.corpus(name).engine() as whole:
        history = History(whole.snapshot)
        with corpus_before(whole.snapshot, history.cut()) as earlier:
            return examples(Engine(earlier), history, history.cut(), unwatched)


if __name__ == "__main__":
    found = [example for name in SETS for example in training_examples(name)]
    path = shared.ROOT / "src" / "antecede" / "search" / DEFAULT_FILE
    path.write_bytes(fit_ranker(found).stored)
    print(f"trained on {len(found):,} examples; wrote {path.name}")
