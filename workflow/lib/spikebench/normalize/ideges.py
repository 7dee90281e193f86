"""iDEGES/edgeR: normalize again without the features that look changed (Sun et al. 2013)."""

from typing import Annotated

import numpy as np
from pydantic import Field

from spikebench.core.arrays import Floats, Mask
from spikebench.core.count_data import CountData
from spikebench.core.design import Design
from spikebench.core.errors import MethodError
from spikebench.core.result import adjust_pvalues
from spikebench.core.scale import Scale, center_factors
from spikebench.stats.edger_model import EdgerModel
from spikebench.stats.quasi_likelihood import fit_quasi_likelihood
from spikebench.stats.tmm import compute_tmm_library_sizes

FDR_THRESHOLD = 0.1
MIN_REMOVED_FRACTION = 0.05


def compute_ideges_scale(
    data: CountData, design: Design, iterations: Annotated[int, Field(ge=1, le=20)] = 3
) -> Scale:
    """Alternate TMM and edgeR's test for `iterations` rounds, as TCC 1.46 does with edgeR 4."""
    counts = data.rounded_counts
    sizes = compute_tmm_library_sizes(counts)
    for _ in range(iterations):
        sizes /= np.mean(sizes / counts.sum(axis=0))
        changed = _select_changed_features(
            fit_quasi_likelihood(
                EdgerModel(counts, sizes, design.matrix), from_trend=True
            ).compute_pvalues()
        )
        if not counts[~changed].any(axis=0).all():
            raise MethodError("no unchanged features are left to normalize by")
        sizes = compute_tmm_library_sizes(counts[~changed])
    return Scale(center_factors(sizes), notes={"removed_share": float(changed.mean())})


def _select_changed_features(pvalues: Floats) -> Mask:
    """Return a mask of the significant features, or of the top `MIN_REMOVED_FRACTION` if larger."""
    called = adjust_pvalues(pvalues) < FDR_THRESHOLD
    ranks = 1 + np.searchsorted(np.sort(pvalues), pvalues)
    return max(called, ranks <= MIN_REMOVED_FRACTION * len(pvalues), key=np.count_nonzero)
