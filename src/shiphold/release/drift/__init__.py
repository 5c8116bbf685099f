"""Reruns frozen cases on the released version, and weighs them against a pinned reference."""
