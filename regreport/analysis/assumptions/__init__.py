"""Linearity, equal variance, normality and independence: a check of each, and one rule for their verdicts."""
