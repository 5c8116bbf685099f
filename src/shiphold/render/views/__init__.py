"""For each result that is no scorecard, the sheet that a reader is shown."""
