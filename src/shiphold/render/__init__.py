"""Shows a scorecard. No verdict or figure is worked out here."""
