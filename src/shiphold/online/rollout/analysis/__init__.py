"""From the evidence of one step to one decision."""
