"""absSimSeq: from copies per cell to true counts (McGee et al. 2019)."""
