"""Fitting LambdaRank trees, and storing them as ONNX so that searching needs no LightGBM."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper

from antecede.errors import ModelError, first_line
from antecede.learning.examples import Example
from antecede.search.ranker import FORMAT, Ranker, base_score

Trees = defaultdict[str, list[Any]]

TREES = 150
ADDED_TREES = 80
PARAMETERS = {
    "objective": "lambdarank",
    "learning_rate": 0.05,
    "num_leaves": 15,
    "min_data_in_leaf": 200,
    "lambda_l2": 10,
    "feature_fraction": 0.6,
    "lambdarank_truncation_level": 40,
    "max_bin": 127,
    "deterministic": True,
    "force_row_wise": True,
    "seed": 0,
    "verbosity": -1,
}
# What these are worth differs so between fields that only a corpus's own ranker may learn it.
LOCAL = ("words", "meaning", "recency")
# More of these never lowers a score, whatever quirk a training set has.
RISING = (
    *("text", "text_lead", "text_place", "words", "meaning", "feedback"),
    *(
        "votes_3",
        "votes_15",
        "votes_60",
        "keen_votes",
        "votes_per_citation",
        "best_voter",
        "cites_well",
    ),
)


def fit_ranker(examples: Sequence[Example], start: Ranker | None = None, trained_before: date | None = None) -> Ranker:
    """A new ranker or, given `start`, that one with more trees: few corpora have the citations to begin afresh."""
    try:
        import lightgbm
    except OSError as error:
        raise ModelError(
            f"training needs OpenMP: install libgomp1, or libomp on macOS ({first_line(error)})"
        ) from error
    names = start.features if start else []
    names = names + [name for name in examples[0].features if name not in names and (start or name not in LOCAL)]
    data = lightgbm.Dataset(
        np.concatenate([np.column_stack([example.features[name] for name in names]) for example in examples]),
        label=np.concatenate([example.grades for example in examples]),
        group=[len(example.grades) for example in examples],
        init_score=np.concatenate([(start.raw_score if start else base_score)(e.features) for e in examples]),
    )
    parameters = PARAMETERS | {"monotone_constraints": [int(name in RISING) for name in names]}
    booster = lightgbm.train(parameters, data, ADDED_TREES if start else TREES)
    return Ranker(stored(booster, names, start, trained_before))


def stored(booster: Any, names: list[str], start: Ranker | None = None, trained_before: date | None = None) -> bytes:
    trees: Trees = defaultdict(list)
    if start:
        for attribute in onnx.load_from_string(start.stored).graph.node[0].attribute:
            if isinstance(values := helper.get_attribute_value(attribute), list):
                trees[attribute.name] = values
    for number, tree in enumerate(booster.dump_model()["tree_info"], max(trees["nodes_treeids"], default=-1) + 1):
        _add_tree(trees, number, tree["tree_structure"])
    attributes: dict[str, Any] = {"domain": "ai.onnx.ml", "n_targets": 1, **trees}
    node = helper.make_node("TreeEnsembleRegressor", ["features"], ["score"], **attributes)
    graph = helper.make_graph(
        [node],
        "ranker",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, [None, len(names)])],
        [helper.make_tensor_value_info("score", TensorProto.FLOAT, [None, 1])],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("ai.onnx.ml", 3)], ir_version=10)
    described = {
        "format": FORMAT,
        "features": names,
        "trained_before": trained_before and trained_before.isoformat(),
    }
    helper.set_model_props(model, {"antecede": json.dumps(described)})
    return bytes(model.SerializeToString())


def _add_tree(trees: Trees, number: int, root: dict[str, Any]) -> None:
    nodes = [root]
    for place, node in enumerate(nodes):  # grows as children are met
        leaf = "leaf_value" in node
        fields = {
            "nodes_treeids": number,
            "nodes_nodeids": place,
            "nodes_modes": b"LEAF" if leaf else b"BRANCH_LEQ",
            "nodes_featureids": node.get("split_feature", 0),
            "nodes_values": _rounded_down(node.get("threshold", 0)),
            "nodes_truenodeids": 0 if leaf else len(nodes),
            "nodes_falsenodeids": 0 if leaf else len(nodes) + 1,
        }
        if leaf:
            fields |= {"target_treeids": number, "target_nodeids": place, "target_ids": 0}
            fields["target_weights"] = float(node["leaf_value"])
        else:
            nodes += [node["left_child"], node["right_child"]]
        for name, value in fields.items():
            trees[name].append(value)


def _rounded_down(threshold: float) -> float:
    """Features are float32, so the float32 just below a threshold splits them as the threshold does."""
    nearest = np.float32(threshold)
    return float(nearest if float(nearest) <= threshold else np.nextafter(nearest, np.float32(-np.inf)))
