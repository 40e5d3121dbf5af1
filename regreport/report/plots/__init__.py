"""The marks of each built-in plot.

A template calls a public function of any module here as `plots.NAME()`, and `panel` gives the plot its words.
"""
