"""Every form of output. No verdict or figure is worked out here."""
