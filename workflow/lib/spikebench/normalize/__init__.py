"""Estimate each sample's scale. Every normalization takes a dataset and a design."""
