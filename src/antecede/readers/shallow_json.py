"""JSON with a limit on nesting. Python's own is the size of the stack, and Arrow and Polars fail long before."""

import json
from typing import Any

MAX_DEPTH = 40


class _Decoder(json.JSONDecoder):
    def raw_decode(self, s: str, idx: int = 0) -> tuple[Any, int]:
        value, end = super().raw_decode(s, idx)
        brackets = s.count("[", idx, end) + s.count("{", idx, end)
        level = [value] if brackets > MAX_DEPTH and type(value) in (dict, list) else []
        for _ in range(MAX_DEPTH):
            if not level:
                break
            contents = (outer.values() if type(outer) is dict else outer for outer in level)
            level = [inner for items in contents for inner in items if type(inner) in (dict, list)]
        if level:
            raise RecursionError
        return value, end


# Python and pandas write NaN for a missing value.
DECODER = _Decoder(parse_constant=lambda _: None, strict=False)
