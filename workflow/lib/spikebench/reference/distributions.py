"""The fitted distributions of a transcriptome, from which the built-in reference is generated."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from spikebench.core.arrays import Floats, Integers
from spikebench.datasets.baseline import LOADING
from spikebench.io.files import write_text

SCORES = np.linspace(-3.5, 3.5, 29)
"""Quantiles are stored at these normal scores, which resolves the tails."""
TPM_SCORES = np.linspace(-1.4, 4.6, 121)
STRATUM_EDGES = np.array(
    [0.1, 0.25, 0.4, 0.5, 0.6, 0.68, 0.76, 0.82, 0.87, 0.915, 0.955, 0.98, 0.994, 0.999]
)
"""TPM quantiles between which lengths, dispersions and loadings are fitted separately."""
ISOFORM_CLASSES = np.array([1, 2, 4, 8, 16])
"""The smallest isoform count of each class of genes."""
EXPRESSED_TPM = 1
MIN_GENE_TPM = 1e-4


@dataclass(frozen=True)
class Stratum:
    """The transcripts between two consecutive `STRATUM_EDGES`."""

    lengths: list[float]
    dispersions: list[float]
    """Quantiles at `SCORES`, as are `lengths`."""
    correlations: list[list[float]]
    """The correlations between the normal scores of isoform fraction, length and dispersion.

    At equal TPM, a gene's major isoform varies less than a minor one, and a longer transcript less
    than a shorter one.
    """
    loading_means: list[float]
    loading_sds: list[float]
    """The standard deviation of each component's loadings, in units of `compute_biological_sd`."""


@dataclass(frozen=True)
class Distributions:
    """The summary statistics of a transcriptome, as stored in resources/human.json."""

    transcript_count: int
    genes_by_isoform_count: list[int]
    """The number of genes with 1, 2, ... isoforms."""
    tpm: list[float]
    """Quantiles at `TPM_SCORES`."""
    gene_tpm: list[list[float]]
    """Quantiles at `SCORES` of a gene's total, in each of the `ISOFORM_CLASSES`."""
    isoform_concentrations: list[float]
    """In each class, the parameter of the symmetric Dirichlet distribution of isoform fractions."""
    gc: list[float]
    """Quantiles of a gene's GC fraction at `SCORES`."""
    loading_gene_correlations: list[float]
    """For each component, the correlation between the loadings of a gene's expressed isoforms."""
    strata: list[Stratum]

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the JSON file at `path`."""
        fields = json.loads(path.read_text())
        return cls(**fields | {"strata": [Stratum(**stratum) for stratum in fields["strata"]]})

    def save(self, path: Path) -> None:
        """Write JSON to `path`, with one line per field or stratum."""
        fields = asdict(self)
        strata = ",\n".join(f"  {json.dumps(stratum)}" for stratum in fields.pop("strata"))
        lines = "".join(f' "{name}": {json.dumps(value)},\n' for name, value in fields.items())
        write_text(f'{{\n{lines} "strata": [\n{strata}\n ]\n}}\n', path)


def fit_distributions(baseline: pd.DataFrame) -> Distributions:
    """Fit a table of `gene_id`, `length`, `gc`, `tpm`, `dispersion` and loadings."""
    genes = baseline["gene_id"]
    by_gene = baseline["tpm"].groupby(genes)
    fractions = (baseline["tpm"] / by_gene.transform("sum")).fillna(0)
    gene_table = pd.DataFrame(
        {
            "tpm": by_gene.sum().clip(MIN_GENE_TPM),
            "isoform_count": by_gene.size(),
            "simpson_index": (fractions**2).groupby(genes).sum(),
        }
    )
    classes = [
        rows for _, rows in gene_table.groupby(classify_isoform_counts(by_gene.size().to_numpy()))
    ]
    loadings = baseline.filter(regex=f"^{LOADING}").div(
        compute_biological_sd(baseline["dispersion"]), axis=0
    )
    expressed_loadings = loadings[baseline["tpm"] >= EXPRESSED_TPM]
    strata = np.searchsorted(STRATUM_EDGES, baseline["tpm"].rank(method="first", pct=True))
    return Distributions(
        transcript_count=len(baseline),
        genes_by_isoform_count=np.bincount(genes.value_counts())[1:].tolist(),
        tpm=_compute_quantiles(baseline["tpm"], TPM_SCORES),
        gene_tpm=[_compute_quantiles(rows["tpm"], SCORES) for rows in classes],
        isoform_concentrations=_round_values(np.array(list(map(_fit_concentration, classes)))),
        gc=_compute_quantiles(baseline["gc"].groupby(genes).mean(), SCORES),
        loading_gene_correlations=_round_values(
            expressed_loadings.apply(_compute_intraclass_correlation, genes=genes)
        ),
        strata=[
            _fit_stratum(rows, loadings.loc[rows.index])
            for _, rows in baseline.assign(fraction=fractions).groupby(strata)
        ],
    )


def classify_isoform_counts(isoform_counts: Integers) -> Integers:
    """Return each count's index in `ISOFORM_CLASSES`."""
    return np.searchsorted(ISOFORM_CLASSES, isoform_counts, side="right") - 1


def compute_biological_sd(dispersions: Floats) -> Floats:
    """Return the standard deviation of log expression that gives these dispersions."""
    return np.sqrt(np.log1p(dispersions))


def _fit_concentration(genes: pd.DataFrame) -> float:
    """Return the Dirichlet parameter that gives the mean sum of squared isoform fractions."""
    expressed = genes[genes["tpm"] >= EXPRESSED_TPM]
    isoform_counts = expressed["isoform_count"]
    observed = expressed["simpson_index"].mean()
    if (isoform_counts == 1).all():
        return 1
    return brentq(
        lambda alpha: np.mean((alpha + 1) / (isoform_counts * alpha + 1)) - observed, 0, 100
    )


def _fit_stratum(transcripts: pd.DataFrame, loadings: pd.DataFrame) -> Stratum:
    scores = transcripts[["fraction", "length", "dispersion"]].apply(_compute_normal_scores)
    correlations = scores.corr().fillna(pd.DataFrame(np.eye(3), scores.columns, scores.columns))
    return Stratum(
        lengths=_compute_quantiles(transcripts["length"], SCORES),
        dispersions=_compute_quantiles(transcripts["dispersion"], SCORES),
        correlations=correlations.round(3).to_numpy().tolist(),
        loading_means=_round_values(loadings.mean()),
        loading_sds=_round_values(loadings.std()),
    )


def _compute_intraclass_correlation(values: pd.Series, genes: pd.Series) -> float:
    by_gene = values.groupby(genes)
    residuals = values - by_gene.transform("mean")
    return max(1 - (residuals**2).sum() / (len(values) - by_gene.ngroups) / values.var(), 0)


def _compute_normal_scores(values: pd.Series) -> pd.Series:
    return ndtri((values.rank() - 0.5) / len(values))


def _compute_quantiles(values: pd.Series, scores: Floats) -> list[float]:
    """Return the quantiles of `values` at the normal `scores`, to four significant digits."""
    return _round_values(np.quantile(values, ndtr(scores)))


def _round_values(values: Floats) -> list[float]:
    return [float(f"{value:.4g}") for value in values]
