"""Subsample a user's baseline table to fewer transcripts."""

import numpy as np
import pandas as pd
from scipy.constants import golden_ratio


def subsample_genes(
    baseline: pd.DataFrame, transcript_count: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Return `transcript_count` rows of `baseline`, sampled by gene, evenly over expression ranks.

    The last gene may lose isoforms. TPM is not rescaled, so the same fraction of transcripts stays
    above `eligible_tpm`.
    """
    genes, _ = pd.factorize(baseline["gene_id"])
    ranks = np.bincount(genes, baseline["tpm"]).argsort(kind="stable").argsort()
    # Any threshold on this low-discrepancy sequence selects evenly spaced ranks.
    priorities = (rng.random() + ranks * golden_ratio) % 1
    return baseline.iloc[np.sort(priorities[genes].argsort(kind="stable")[:transcript_count])]
