"""Side-by-side timings and the calibration of the verdicts. docs/performance.md gives the method."""
