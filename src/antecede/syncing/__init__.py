"""Keeping a corpus up to date from services and watched folders."""

from antecede.syncing.intake import Outcome
from antecede.syncing.job import rounds, sync
from antecede.syncing.memory import subscriptions, unsubscribe

__all__ = ["Outcome", "rounds", "subscriptions", "sync", "unsubscribe"]
