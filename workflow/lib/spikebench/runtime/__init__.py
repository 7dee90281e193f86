"""Signals, external programs, compiled kernels and source digests."""
