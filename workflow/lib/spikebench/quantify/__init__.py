"""Quantification: estimating counts and bootstraps from reads or from true counts."""
