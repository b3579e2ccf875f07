"""The cluster store, on OpenSearch."""

from antecede.store.opensearch.store import ClusterStore

__all__ = ["ClusterStore"]
