"""Stand-ins for the downloads of config/paper_finnish.yaml and config/bottomly_transcripts.yaml.

The shared data hold these counts as rounded tables, and GRCh38 as an annotation and exons.
"""

import subprocess
import sys

import numpy as np
import pandas as pd

from tests.helpers import read

SALMON_FRAGMENT_LENGTH = 250


def write_human_fasta(shared, path):
    subprocess.run([sys.executable, shared / "tools/build_human_fasta.py", path], check=True)
    return path


def write_finnish_rdata(shared, path):
    """Save the counts as a matrix, with R."""
    script = (
        "paths <- commandArgs(TRUE); fin_females <- as.matrix(read.delim(paths[1], row.names = 1));"
        "save(fin_females, file = paths[2])"
    )
    counts = shared / "data/geuvadis_finnish58/counts.tsv.gz"
    subprocess.run(["Rscript", "-e", script, counts, path], check=True)


def write_bottomly_quantifications(shared, output_directory):
    """Write RUN/quant.sf for each run."""
    counts = read(shared / "data/bottomly_transcripts/counts.tsv.gz", index_col=0)
    lengths = counts.pop("length")
    effective_lengths = np.maximum(lengths - SALMON_FRAGMENT_LENGTH + 1, 10)
    for run, reads in counts.items():
        rates = reads / effective_lengths
        columns = {
            "Length": lengths,
            "EffectiveLength": effective_lengths,
            "TPM": 1e6 * rates / rates.sum(),
            "NumReads": reads,
        }
        (output_directory / run).mkdir(parents=True)
        pd.DataFrame(columns).rename_axis("Name").to_csv(
            output_directory / run / "quant.sf", sep="\t"
        )
