"""Input of real data: readers, controls, formulas, resampling and baselines."""
