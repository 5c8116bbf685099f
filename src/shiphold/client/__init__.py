"""For the application: which variant a user gets, and how it went."""

from shiphold.client.rollout import Rollout, Variant

__all__ = ["Rollout", "Variant"]
