"""A normalization of your own, as a function. custom_methods.yaml shows the config."""

import numpy as np
from scipy.stats import trim_mean


def trimmed(data, design, trim=0.2):
    """Return the trimmed mean of each sample's log ratios to the average sample."""
    logs = np.log(data.counts[data.is_endogenous] + 0.5)
    return np.exp(trim_mean(logs - logs.mean(axis=1, keepdims=True), trim))
