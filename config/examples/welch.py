"""A test of your own in Python: Welch's t on log counts. custom_methods.yaml shows the config."""

import sys

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

*inputs, out = sys.argv[1:]
counts, design, factors = (
    pd.read_csv(path, sep="\t", index_col=0, converters={0: str}, na_filter=False)
    for path in inputs
)

logs = np.log2(counts.to_numpy() / factors["size_factor"].to_numpy() + 0.5)
in_second = design["tested"].to_numpy() == 1
first, second = logs[:, ~in_second], logs[:, in_second]
result = {
    "target_id": counts.index,
    "log2fc": second.mean(axis=1) - first.mean(axis=1),
    "pvalue": ttest_ind(second, first, axis=1, equal_var=False).pvalue,
}
pd.DataFrame(result).to_csv(out, sep="\t", index=False)
