"""BERT and ModernBERT, written as ONNX graphs straight from a model's weights."""

from collections.abc import Callable, Mapping
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, in which many models are stored)
import numpy as np
import onnx
from safetensors.numpy import load_file

from antecede.encoder.card import ModelCard
from antecede.encoder.graph import Arithmetic, Array, Graph
from antecede.encoder.windows import Window
from antecede.errors import ModelError

Weights = Mapping[str, Array]


def write_graph(card: ModelCard, arithmetic: Arithmetic) -> onnx.ModelProto:
    """The graph from a text's tokens to its pooled vector."""
    graph = Graph(arithmetic)
    try:
        states = ARCHITECTURES[card.config["model_type"]](graph, card, _load_weights(card))
    except KeyError as error:
        raise ModelError(f"model {card.name} lacks {error} in its configuration or weights") from error
    vector = _pool(graph, states, card.pooling)
    for folder in card.dense_folders:
        vector = _dense(graph, vector, card, folder)
    return graph.model(vector)


def _load_weights(card: ModelCard, folder: str = "") -> Weights:
    # Checkpoints saved with a task head put the encoder under a prefix; old ones say gamma and beta.
    def plain(name: str) -> str:
        name = name.removeprefix("bert.").removeprefix("model.")
        return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")

    return {
        plain(name): array.astype(np.float32, copy=False)
        for file in sorted((card.folder / folder).glob("model*.safetensors"))
        for name, array in load_file(file).items()
    }


def _pair(weights: Weights, name: str) -> tuple[Array, Array | None]:
    return weights[f"{name}.weight"], weights.get(f"{name}.bias")


def _split(weights: Weights, name: str, parts: int) -> list[tuple[Array, Array | None]]:
    weight, bias = _pair(weights, name)
    biases = [None] * parts if bias is None else np.split(bias, parts)
    return list(zip(np.split(weight, parts), biases, strict=True))


def _activate(graph: Graph, x: str, name: str) -> str:
    if name == "gelu":
        return graph.op("Gelu", x)
    if name in ("gelu_new", "gelu_pytorch_tanh"):
        return graph.op("Gelu", x, approximate="tanh")
    if name in ("silu", "swish"):
        return graph.fused("QuickGelu", x, alpha=1.0)
    if name == "relu":
        return graph.op("Relu", x)
    raise ModelError(f"the activation {name!r} is not supported")


def _bert(graph: Graph, card: ModelCard, weights: Weights) -> str:
    config = card.config
    if config.get("position_embedding_type", "absolute") != "absolute":
        raise ModelError(f"model {card.name} has {config['position_embedding_type']} positions; only absolute work")
    epsilon, layers = config.get("layer_norm_eps", 1e-12), config["num_hidden_layers"]
    places = weights["embeddings.position_embeddings.weight"] + weights["embeddings.token_type_embeddings.weight"][0]
    words = graph.lookup(weights["embeddings.word_embeddings.weight"], "tokens")
    x = graph.op("Add", words, graph.op("Gather", places, graph.positions("tokens")))
    x = graph.norm(x, *_pair(weights, "embeddings.LayerNorm"), epsilon)
    for layer in range(layers):
        at = f"encoder.layer.{layer}"
        keys, values = (graph.linear(x, *_pair(weights, f"{at}.attention.self.{part}")) for part in ("key", "value"))
        if layer == layers - 1 and card.pooling == "cls":
            x = graph.token(x, 0)  # no other token's last state is ever read
        queries = graph.linear(x, *_pair(weights, f"{at}.attention.self.query"))
        y = graph.attend(queries, keys, values, config["num_attention_heads"])
        y = graph.linear(y, *_pair(weights, f"{at}.attention.output.dense"))
        x, _ = graph.add_norm(y, x, *_pair(weights, f"{at}.attention.output.LayerNorm"), epsilon)
        y = _activate(graph, graph.linear(x, *_pair(weights, f"{at}.intermediate.dense")), config["hidden_act"])
        y = graph.linear(y, *_pair(weights, f"{at}.output.dense"))
        x, _ = graph.add_norm(y, x, *_pair(weights, f"{at}.output.LayerNorm"), epsilon)
    return x


def _modernbert(graph: Graph, card: ModelCard, weights: Weights) -> str:
    config = card.config
    epsilon, layers, heads = config["norm_eps"], config["num_hidden_layers"], config["num_attention_heads"]
    kinds, reach = _attention_kinds(config), config["local_attention"] // 2
    needed = _tokens_needed(kinds, reach) if card.pooling == "cls" else {}
    whole = Window(graph, "tokens", "tokens", reach)
    rotations = {kind: _rotation_tables(graph, card, kind) for kind in dict.fromkeys(kinds)}

    def rotate(x: str, kind: str) -> str:
        return graph.fused("RotaryEmbedding", x, np.array([0]), *rotations[kind], num_heads=heads)

    x = graph.lookup(weights["embeddings.tok_embeddings.weight"], "tokens")
    normed = x = graph.norm(x, *_pair(weights, "embeddings.norm"), epsilon)
    for layer, kind in enumerate(kinds):
        at, last = f"layers.{layer}", layer == layers - 1
        is_local = kind == "sliding_attention"
        to_queries, to_keys, to_values = _split(weights, f"{at}.attn.Wqkv", 3)
        keys, values = rotate(graph.linear(normed, *to_keys), kind), graph.linear(normed, *to_values)
        if layer in needed:
            x, normed = graph.first(x, needed[layer]), graph.first(normed, needed[layer])
        queries = rotate(graph.linear(normed, *to_queries), kind)
        window = Window(graph, queries, keys, reach) if is_local and layer in needed else whole
        y = (window if is_local else graph).attend(queries, keys, values, heads)
        y = graph.linear(y, *_pair(weights, f"{at}.attn.Wo"))
        normed, x = graph.add_norm(y, x, *_pair(weights, f"{at}.mlp_norm"), epsilon)
        signal, gate = (graph.linear(normed, *half) for half in _split(weights, f"{at}.mlp.Wi", 2))
        y = graph.op("Mul", _activate(graph, signal, config["hidden_activation"]), gate)
        y = graph.linear(y, *_pair(weights, f"{at}.mlp.Wo"))
        next_norm = "final_norm" if last else f"layers.{layer + 1}.attn_norm"
        normed, x = graph.add_norm(y, x, *_pair(weights, next_norm), epsilon)
    return normed


def _tokens_needed(kinds: list[str], reach: int) -> dict[int, int]:
    """For the last layers, how many of their first outputs can still reach the first token, which alone is read."""
    needed, tokens = {}, 1
    for layer in reversed(range(len(kinds))):
        needed[layer], tokens = tokens, tokens + reach
        if kinds[layer] != "sliding_attention":
            break
    return needed


def _attention_kinds(config: Mapping[str, Any]) -> list[str]:
    if "layer_types" in config:
        return list(config["layer_types"])
    every = config["global_attn_every_n_layers"]
    return ["sliding_attention" if i % every else "full_attention" for i in range(config["num_hidden_layers"])]


def _rotation_tables(graph: Graph, card: ModelCard, kind: str) -> tuple[str, str]:
    config = card.config
    if "rope_parameters" in config:  # as transformers 5 saves it
        theta = config["rope_parameters"][kind]["rope_theta"]
    else:
        theta = (kind == "sliding_attention" and config["local_rope_theta"]) or config["global_rope_theta"]
    size = config["hidden_size"] // config["num_attention_heads"]
    angles = np.outer(np.arange(card.max_tokens), float(theta) ** -(np.arange(0, size, 2) / size))
    return graph.constant(np.cos(angles).astype(np.float32)), graph.constant(np.sin(angles).astype(np.float32))


def _pool(graph: Graph, states: str, pooling: str) -> str:
    if pooling in ("cls", "lasttoken"):
        return graph.token(states, 0 if pooling == "cls" else -1)
    return graph.op("ReduceMax" if pooling == "max" else "ReduceMean", states, np.array([1]))


def _dense(graph: Graph, vector: str, card: ModelCard, folder: str) -> str:
    weight, bias = _pair(_load_weights(card, folder), "linear")
    vector = graph.op("MatMul", vector, weight.T)
    if bias is not None:
        vector = graph.op("Add", vector, bias)
    activation = card.settings(f"{folder}/config.json")["activation_function"].rpartition(".")[2]
    if activation not in ("Tanh", "Identity"):
        raise ModelError(f"the activation {activation!r} is not supported")
    return graph.op(activation, vector)


ARCHITECTURES: dict[str, Callable[[Graph, ModelCard, Weights], str]] = {
    "bert": _bert,
    "modernbert": _modernbert,
}
