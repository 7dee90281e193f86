"""Test each feature for a change. Every test takes a dataset, a design and a scale."""
