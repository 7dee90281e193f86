"""A normalization of your own: the median count of the controls, each over its known amount."""

import sys

import pandas as pd

*inputs, out = sys.argv[1:]
counts, amounts = (
    pd.read_csv(path, sep="\t", index_col=0, converters={0: str}, na_filter=False)
    for path in inputs
)
factors = (counts.loc[amounts.index] / amounts).median()
factors.rename("size_factor").to_csv(out, sep="\t", index_label="sample")
