"""Whole-process timings of shiphold beside a hand-written loop and pydantic-evals."""
