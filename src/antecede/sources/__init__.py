"""Services and watched folders, one file each. They yield what the readers yield, and know nothing of a corpus."""

from antecede.sources.openalex import OpenAlex
from antecede.sources.ops import Ops
from antecede.sources.semantic_scholar import SemanticScholar
from antecede.sources.service import Service
from antecede.sources.uspto import Uspto

# In the order in which they are asked for an id that several can resolve.
SERVICES: dict[str, type[Service]] = {kind.name: kind for kind in (OpenAlex, SemanticScholar, Ops, Uspto)}
