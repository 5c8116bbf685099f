"""How far the checks can be believed: screens, coverage, calibration, agreement with people."""
