"""How alike two documents are, by classic and learned measures. Applies models, and never fits them."""

from antecede.measures.catalogue import NAMES, Measures, check_name, measure
from antecede.measures.protocol import Items, Measure, texts

__all__ = ["NAMES", "Items", "Measure", "Measures", "check_name", "measure", "texts"]
