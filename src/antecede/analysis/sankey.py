"""The geometry of a diagram with sources on the left, targets on the right, and a band for each flow."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

# A node has at least the room of its label.
LABEL_HEIGHT, GAP, BANDS_HEIGHT = 16, 7, 320

Flow = tuple[str, str, float]


@dataclass(frozen=True)
class Node:
    name: str
    weight: float
    top: float
    height: float


@dataclass(frozen=True)
class Band:
    source: str
    target: str
    weight: float
    left: float
    right: float
    """Where its upper edge leaves the source and meets the target."""
    height: float


@dataclass(frozen=True)
class Sankey:
    sources: list[Node]
    targets: list[Node]
    bands: list[Band]
    height: float

    @classmethod
    def of(cls, flows: Sequence[Flow]) -> Sankey:
        """Sources go by size, and each target lies level with its sources, so that few bands cross."""
        scale = BANDS_HEIGHT * min(1, len(flows) / 4) / sum(weight for *_, weight in flows)
        given: Counter[str] = Counter()
        taken: Counter[str] = Counter()
        level: Counter[str] = Counter()
        for source, target, weight in flows:
            given.update({source: weight})
            taken.update({target: weight})
        ranks = {name: rank for rank, (name, _) in enumerate(given.most_common())}
        for source, target, weight in flows:
            level.update({target: ranks[source] * weight / taken[target]})
        sides = given.most_common(), sorted(taken.items(), key=lambda item: level[item[0]])
        height = max(_room(side, scale) + GAP * (len(side) - 1) for side in sides)
        sources, targets = (_stacked(side, scale, height) for side in sides)

        left, right = ({node.name: node.top for node in side} for side in (sources, targets))
        bands = []
        for source, target, weight in sorted(flows, key=lambda flow: (left[flow[0]], right[flow[1]])):
            bands.append(Band(source, target, weight, left[source], right[target], weight * scale))
            left[source] += weight * scale
            right[target] += weight * scale
        return cls(sources, targets, bands, height)


def _room(side: Sequence[tuple[str, float]], scale: float) -> float:
    return sum(max(weight * scale, LABEL_HEIGHT) for _, weight in side)


def _stacked(side: Sequence[tuple[str, float]], scale: float, height: float) -> list[Node]:
    gap = min(3 * GAP, (height - _room(side, scale)) / max(1, len(side) - 1))
    nodes, top = [], (height - _room(side, scale) - gap * (len(side) - 1)) / 2
    for name, weight in side:
        room = max(weight * scale, LABEL_HEIGHT)
        nodes.append(Node(name, weight, top + (room - weight * scale) / 2, weight * scale))
        top += room + gap
    return nodes
