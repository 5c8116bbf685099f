"""YAML, JSON and CSV, read strictly. Every refusal names its file and line."""
