"""Build the reference of a run: the built-in or a user's transcripts, and the spike-ins."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from spikebench.config.library import FragmentLength
from spikebench.config.reference import Reference
from spikebench.core.errors import InputError, quote_names
from spikebench.core.installation import RESOURCES
from spikebench.core.seeds import derive_seed
from spikebench.core.spike_in_sets import KITS, match_kit_members
from spikebench.io.fasta import read_fasta
from spikebench.io.files import write_atomically
from spikebench.reference.baseline_table import join_sequences, read_baseline
from spikebench.reference.builtin import draw_baseline
from spikebench.reference.distributions import Distributions
from spikebench.reference.fragments import compute_effective_lengths, compute_fragment_probabilities
from spikebench.reference.spike_ins import build_spike_in_sequences, build_spike_in_table
from spikebench.reference.splicing import generate_sequences
from spikebench.reference.subsample import subsample_genes

log = logging.getLogger(__name__)


def build_reference_table(settings: Reference, seed: int) -> pd.DataFrame:
    """Build a row for each feature, with its gene, length, GC, TPM and dispersion.

    The spike-ins come last, marked by `spike_in`, and also have `mix1`, `mix2` and `control`.
    """
    sequences = None
    rng = np.random.default_rng(derive_seed(seed, "reference", "baseline"))
    if path := settings.baseline:
        baseline = read_baseline(path, needs_lengths=not settings.fasta)
        if settings.fasta:
            sequences, genes = read_fasta(settings.fasta)
            baseline = join_sequences(baseline, sequences, genes, settings)
        baseline["gene_id"] = baseline["gene_id"].where(baseline["gene_id"] != "", baseline.index)
    else:
        distributions = Distributions.load(RESOURCES / f"{settings.builtin}.json")
        assert settings.transcripts
        baseline = draw_baseline(distributions, settings.transcripts, rng)
    is_kit_member = match_kit_members(baseline.index)
    endogenous, kit_rows = baseline[~is_kit_member], baseline[is_kit_member]
    if settings.transcripts and settings.transcripts < len(endogenous):
        endogenous = subsample_genes(endogenous, settings.transcripts, rng)
    if not endogenous["tpm"].any():
        raise InputError(f"{settings.baseline}: no endogenous transcript has a TPM above 0")
    spike_ins = build_spike_in_table(settings, seed, sequences)
    dispersions = kit_rows["dispersion"][kit_rows["tpm"] > 0]
    if kit := KITS.get(settings.spike_ins):
        spike_ins["dispersion"] = dispersions.groupby(kit.parse_ids(dispersions.index)).first()
    _warn_of_omitted_spike_ins(dispersions.index, settings)
    table = pd.concat([endogenous.assign(spike_in=False, control=False), spike_ins])
    return table.rename_axis("target_id")


def get_effective_lengths(table: pd.DataFrame, fragments: FragmentLength) -> pd.Series:
    """Return the baseline's effective lengths, or else those that `fragments` imply."""
    implied = compute_effective_lengths(
        table["length"].to_numpy(), compute_fragment_probabilities(fragments)
    )
    lengths = pd.Series(implied, table.index)
    return table.get("effective_length", lengths).where(lambda measured: measured > 0, lengths)


def write_sequences(table: pd.DataFrame, settings: Reference, seed: int, path: Path) -> None:
    """Write the FASTA file of a reference table, in its order."""
    endogenous = table[~table["spike_in"]]
    user_sequences = read_fasta(settings.fasta)[0] if settings.fasta else None
    if user_sequences:
        sequences = user_sequences.select(user_sequences.names.get_indexer(endogenous.index))
    else:
        rng = np.random.default_rng(derive_seed(seed, "reference", "sequences"))
        sequences = generate_sequences(endogenous, rng)
    with write_atomically(path) as partial, partial.open("wb") as file:
        sequences.write(file)
        build_spike_in_sequences(settings, seed, user_sequences).write(file)


def _warn_of_omitted_spike_ins(names: pd.Index, settings: Reference) -> None:
    """Warn of the expressed kit members in `names` that `settings.spike_ins` does not add."""
    for key, kit in KITS.items():
        omitted = names[kit.match_members(names)]
        cause = f"reference.spike_ins is '{settings.spike_ins}'; set it to '{key}' to simulate them"
        if key == settings.spike_ins:
            omitted = omitted[kit.get_amounts(omitted).isna().all(axis=1)]
            cause = "the kit's mixes do not list them"
        if len(omitted):
            log.warning(
                "%s: %d %s spike-ins (%s) are left out, because %s",
                settings.baseline,
                len(omitted),
                kit.name,
                quote_names(omitted, 2),
                cause,
            )
