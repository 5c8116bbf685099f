"""Acts on the evidence: the signed list, the kill switch and pull requests."""
