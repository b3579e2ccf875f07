"""The colours of clusters, owners and years."""

import numpy as np

# Twenty that differ in lightness as well as hue, and all show on white.
PALETTE = """
    #2f6db5 #e8822a #2f9e5b #d1403f #8659b8 #17a3b3 #d65aa5 #9aa524 #8c5a3c #e0b020
    #1f3f7a #79b8ea #8f1f45 #7cc98a #f29a94 #136b62 #b9a0e0 #c79a63 #56661c #55306e
""".split()  # noqa: SIM905
_RAMP = np.array([(240, 200, 50), (110, 195, 100), (35, 150, 140), (52, 95, 145), (68, 20, 100)])


def of_clusters(places: list[tuple[float, float] | tuple[None, None]]) -> list[str]:
    """Once the palette is used up, a cluster takes the colour whose other users lie farthest away."""
    spots = np.nan_to_num(np.array(places, float))
    chosen = list(range(min(len(spots), len(PALETTE))))
    for spot in spots[len(PALETTE) :]:
        nearest = np.full(len(PALETTE), np.inf)
        np.minimum.at(nearest, chosen, np.linalg.norm(spots[: len(chosen)] - spot, axis=1))
        chosen.append(int(nearest.argmax()))
    return [PALETTE[number] for number in chosen]


def ramp(steps: int) -> list[str]:
    """From light to dark."""
    at = np.linspace(0, len(_RAMP) - 1, steps)
    channels = [np.interp(at, range(len(_RAMP)), channel).round().astype(int) for channel in _RAMP.T]
    return ["#{:02x}{:02x}{:02x}".format(*colour) for colour in zip(*channels, strict=True)]
