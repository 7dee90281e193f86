"""Fit resources/human.json again.

Run `python -m tests.verification.fit_human ../shared/data cdna.fa`, with the sequences of GRCh38.
"""

import sys
from pathlib import Path

from spikebench.config.datasets import Dataset
from spikebench.config.reference import Reference
from spikebench.core.installation import RESOURCES, ROOT
from spikebench.datasets.baseline import build_baseline
from spikebench.io.fasta import read_fasta
from spikebench.reference.baseline_table import join_sequences
from spikebench.reference.distributions import fit_distributions


def fit_finnish_baseline(data_directory, fasta):
    """Fit the baseline of config/paper_finnish.yaml, for the transcripts that `fasta` has."""
    counts = data_directory / "geuvadis_finnish58/counts.tsv.gz"
    dataset = Dataset(
        samples=ROOT / "config/samples/finnish.tsv",
        sample_column="individual",
        counts=counts,
        fasta=fasta,
        library={"fragment_length": {"mean": 200}},
    )
    baseline = build_baseline(dataset).table.assign(gene_id="")
    reference = Reference(baseline=counts, fasta=fasta, intersect=True)
    return join_sequences(baseline, *read_fasta(fasta), reference).rename_axis("target_id")


if __name__ == "__main__":
    finnish = fit_finnish_baseline(Path(sys.argv[1]), Path(sys.argv[2]))
    fit_distributions(finnish).save(RESOURCES / "human.json")
