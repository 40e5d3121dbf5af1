"""Every code that a finding can have, in the order in which findings of one severity are given.

By this list a gate can tell a finding that was not made from one that is misspelt.
"""

FINDING_CODES = (
    "new_rows_off",
    "new_rows_missing",
    "new_rows_shifted",
    "stale_data",
    "leak",
    "unequal_dropout",
    "many_excluded",
    "total_rows",
    "unmatched_level",
    "marker_level",
    "similar_levels",
    "repeated_ids",
    "better_formula",
    "nonlinearity",
    "unequal_variance",
    "non_normality",
    "dependence",
    "unclustered_panel",
    "binary_response",
    "perfect_fit",
    "few_rows",
    "selection",
    "aliased",
    "one_level",
    "absorbed_predictor",
    "collinearity",
    "one_cluster",
    "few_clusters",
    "lopsided_clusters",
    "influential_rows",
    "small_group",
    "robust_errors",
    "heavy_tails",
    "model_form",
    "bent_effect",
    "poor_overlap",
    "leverage_one",
    "sign_reversal",
    "overfitting",
    "undercoverage",
    "extrapolation",
    "unscored_rows",
    "rows_rewritten",
    "no_new_rows",
    "missing_font",
)

ON_PREDICTION = frozenset(
    {"nonlinearity", "unequal_variance", "non_normality", "overfitting", "undercoverage", "extrapolation"}
)
"""Not made in a report that predicts nothing. Its checks of stability say what such things do to the effect."""
