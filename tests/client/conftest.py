from tests.online.rollout.control.conftest import connect, site

__all__ = ["connect", "site"]
