"""Sum transcripts to genes."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from spikebench.core.arrays import Floats, Floats32, Integers
from spikebench.core.count_data import CountData, compute_rates


class GeneLevel:
    """Gene counts, as tximport's `lengthScaledTPM` computes them (Soneson et al. 2015).

    Molecules are summed and converted back to counts at the gene's average length, so that a switch
    to a longer isoform is not an increase. Without lengths, counts are summed.
    """

    def __init__(self, transcripts: CountData, gene_map: pd.DataFrame | None) -> None:
        """Sum `transcripts` by `gene_map`: each one's gene, followed by annotation columns.

        `gene_map` is None if the rows are already genes with a length in each sample, as in RSEM.
        """
        codes, genes = pd.factorize(
            transcripts.features if gene_map is None else pd.Index(gene_map.iloc[:, 0])
        )
        self._sum_matrix = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
        self._transcript_lengths = transcript_lengths = transcripts.effective_lengths
        counts, lengths, effective = self._sum_matrix @ transcripts.counts, None, None
        self.note = (
            f"Transcripts were summed to genes ({len(codes):,} to {len(genes):,}), with no "
            "correction for their lengths."
        )
        if transcript_lengths is not None:
            molecules = compute_rates(transcripts.counts, transcript_lengths)
            mean_lengths = (
                transcript_lengths.mean(axis=1)
                if gene_map is None
                else self._average_lengths(transcript_lengths, molecules)
            )
            scaled = self._sum_matrix @ molecules * mean_lengths[:, None]
            depth_factors = counts.sum(axis=0) / np.maximum(scaled.sum(axis=0), 1e-300)
            counts = scaled * depth_factors
            effective = mean_lengths[:, None] * depth_factors
            if transcripts.lengths is not None:
                lengths = self._average_lengths(transcripts.lengths[:, None], molecules)
            if np.ptp(transcript_lengths):
                self.note = (
                    "Each gene's counts were corrected for the lengths of its isoforms in each "
                    "sample, as by tximport's lengthScaledTPM. For 3' tags, set tag_counts."
                )
        annotations = [transcripts.annotation, None if gene_map is None else gene_map.iloc[:, 1:]]
        self.dataset = CountData(
            genes,
            transcripts.samples,
            counts,
            lengths,
            effective,
            transcripts.rate_totals,
            annotation=_aggregate_annotation(annotations, codes, genes),
        )

    def sum(self, replicates: Floats32, sample: int) -> Floats32:
        """Sum the bootstrap `replicates` of the sample at index `sample`, like its estimates."""
        assert self._transcript_lengths is not None and self.dataset.effective_lengths is not None
        molecules = self._sum_matrix @ compute_rates(
            replicates, self._transcript_lengths[:, [sample]]
        )
        return (molecules * self.dataset.effective_lengths[:, [sample]]).astype(np.float32)

    def _average_lengths(self, lengths: Floats, molecules: Floats) -> Floats:
        """Return each gene's mean over the samples of the mean length of its molecules.

        As in tximport, a sample without the gene gets the geometric mean of the others, and a gene
        that no sample expresses gets the mean of its transcripts.
        """
        totals = self._sum_matrix @ molecules
        is_expressed = totals > 0
        sample_lengths = (
            self._sum_matrix @ (molecules * lengths) / np.where(is_expressed, totals, 1)
        )
        logs = np.log(sample_lengths, out=np.zeros_like(sample_lengths), where=is_expressed)
        geometric = np.exp(logs.sum(axis=1) / np.maximum(is_expressed.sum(axis=1), 1))
        unweighted = self._sum_matrix @ lengths.mean(axis=1) / self._sum_matrix.sum(axis=1)
        default_lengths = np.where(is_expressed.any(axis=1), geometric, unweighted)
        return np.where(is_expressed, sample_lengths, default_lengths[:, None]).mean(axis=1)


def _aggregate_annotation(
    tables: list[pd.DataFrame | None], codes: Integers, genes: pd.Index
) -> pd.DataFrame | None:
    """Return the columns that are constant within every gene, except the gene IDs."""
    columns = {}
    for name, column in (item for table in tables if table is not None for item in table.items()):
        cells = column.to_numpy()
        is_filled = cells != ""
        gene_cells = np.full(len(genes), "", object)
        gene_cells[codes[is_filled]] = cells[is_filled]
        is_id = ((gene_cells == genes) | (gene_cells == "")).all()
        if (gene_cells[codes] == cells)[is_filled].all() and not is_id:
            columns[name] = gene_cells
    return pd.DataFrame(columns, genes) if columns else None
