"""The cache of built models: each revision's tokenizer and graphs, made on first use."""

import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from antecede.encoder.card import ModelCard, cache_folder, find_model
from antecede.errors import ModelError, first_line
from antecede.files import replacing

if TYPE_CHECKING:
    from antecede.encoder.graph import Arithmetic

BUILD_FORMAT = 2


def built_models() -> Path:
    return cache_folder() / f"encoders-v{BUILD_FORMAT}"


class BuiltModel:
    """Once its parts exist it needs neither the hub client nor the model's own files."""

    def __init__(self, name: str, revision: str) -> None:
        self.name, self.revision = name, revision
        self.folder = built_models() / revision

    @cached_property
    def card(self) -> ModelCard:
        return find_model(self.name, self.revision)

    def part(self, name: str, make: Callable[[], bytes]) -> Path:
        """The file `name`, made once however many processes ask."""
        path = self.folder / name
        if path.exists():
            return path
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / f"{name}.lock"):
                if not path.exists():
                    with replacing(path) as partial:
                        partial.write_bytes(make())
        except OSError as error:
            raise ModelError(f"cannot build model {self.name} in {self.folder}: {first_line(error)}") from error
        return path

    def settings(self) -> dict[str, Any]:
        def make() -> bytes:
            card = self.card
            return json.dumps({"separator": card.separator, "max_tokens": card.max_tokens, **card.record}).encode()

        return dict(json.loads(self.part("settings.json", make).read_bytes()))

    def tokenizer(self) -> Path:
        return self.part("tokenizer.json", self._make_tokenizer)

    def graph(self, arithmetic: Arithmetic) -> Path:
        return self.part(f"{arithmetic}.onnx", lambda: self.make_graph(arithmetic))

    def make_graph(self, arithmetic: Arithmetic) -> bytes:
        from antecede.encoder.architectures import write_graph

        return bytes(write_graph(self.card, arithmetic).SerializeToString())

    def _make_tokenizer(self) -> bytes:
        from tokenizers import BertWordPieceTokenizer, Tokenizer, normalizers

        card = self.card
        if (card.folder / "tokenizer.json").exists():
            tokenizer = Tokenizer.from_file(str(card.folder / "tokenizer.json"))
        elif (card.folder / "vocab.txt").exists():
            lowercase = card.settings("tokenizer_config.json").get("do_lower_case", True)
            tokenizer = BertWordPieceTokenizer(str(card.folder / "vocab.txt"), lowercase=lowercase)
        else:
            raise ModelError(f"model {self.name} has neither tokenizer.json nor vocab.txt")
        if card.settings("sentence_bert_config.json").get("do_lower_case"):
            tokenizer.normalizer = normalizers.Sequence([normalizers.Lowercase(), tokenizer.normalizer])
        tokenizer.no_padding()
        tokenizer.enable_truncation(card.max_tokens)
        return str(tokenizer.to_str()).encode()
