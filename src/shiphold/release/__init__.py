"""Promotion, history and drift: the gate guards every road to production."""
