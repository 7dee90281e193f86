"""The spike-ins of a reference: a kit, or another species."""

import numpy as np
import pandas as pd

from spikebench.config.reference import Reference
from spikebench.core.errors import InputError, quote_names
from spikebench.core.installation import RESOURCES
from spikebench.core.seeds import derive_seed
from spikebench.core.spike_in_sets import ERCC, KITS, SpikeInSet
from spikebench.io.fasta import Sequences, read_fasta
from spikebench.reference.builtin import draw_baseline
from spikebench.reference.distributions import Distributions
from spikebench.reference.splicing import draw_random_bases

RANDOM_SEQUENCE_GC = 0.44
"""The ERCC sequences range from 31% to 53%."""
FOREIGN_PREFIX = "FOREIGN-"


def build_spike_in_table(
    settings: Reference, seed: int, user_sequences: Sequences | None = None
) -> pd.DataFrame:
    """Build the spike-ins' rows. `tpm` is 0: each study sets it from `mix1` and `mix2`."""
    table = _build_amounts(settings, seed)
    sequences = _build_sequences(table, settings, seed, user_sequences)
    return table.assign(
        gene_id=table.index,
        length=sequences.lengths,
        gc=sequences.compute_gc_content(),
        tpm=0.0,
        spike_in=True,
    )


def build_spike_in_sequences(
    settings: Reference, seed: int, user_sequences: Sequences | None = None
) -> Sequences:
    """Build the sequences of the rows of `build_spike_in_table`, in their order."""
    return _build_sequences(_build_amounts(settings, seed), settings, seed, user_sequences)


def _build_amounts(settings: Reference, seed: int) -> pd.DataFrame:
    """Return `length`, `mix1`, `mix2` and `control` of a kit, or of a drawn foreign species."""
    if kit := KITS.get(settings.spike_ins):
        first, second = (kit.table[mix] for mix in kit.mixes[:2])
        control = ~kit.is_below_control_amount(kit.table.index)
        return kit.table[["length"]].assign(mix1=first, mix2=second, control=control)
    rng = np.random.default_rng(derive_seed(seed, "reference", "foreign"))
    distributions = Distributions.load(RESOURCES / "human.json")
    drawn = draw_baseline(distributions, settings.foreign_transcripts, rng)
    drawn = drawn[drawn["tpm"] > 0].rename(index=lambda name: FOREIGN_PREFIX + name)
    return drawn[["length"]].assign(mix1=drawn["tpm"], mix2=drawn["tpm"], control=True)


def _build_sequences(
    table: pd.DataFrame, settings: Reference, seed: int, user_sequences: Sequences | None
) -> Sequences:
    """Take each sequence from `ercc_fasta`, else from `user_sequences`, else draw random bases."""
    rng = np.random.default_rng(derive_seed(seed, "reference", "spike-ins"))
    lengths = table["length"].to_numpy()
    random = Sequences(
        table.index, draw_random_bases(lengths.sum(), RANDOM_SEQUENCE_GC, rng), lengths
    )
    if settings.ercc_fasta:
        members = _select_members(ERCC, read_fasta(settings.ercc_fasta)[0])
        if missing := [name for name in table.index if name not in members]:
            raise InputError(f"{settings.ercc_fasta}: no sequence for {quote_names(missing)}")
    elif user_sequences and (kit := KITS.get(settings.spike_ins)):
        members = _select_members(kit, user_sequences)
    else:
        return random
    bases = [members.get(name, random[row]) for row, name in enumerate(table.index)]
    return Sequences(table.index, np.concatenate(bases), np.array(list(map(len, bases))))


def _select_members(kit: SpikeInSet, sequences: Sequences) -> dict[str, np.ndarray]:
    """Return the `sequences` that are members of `kit`, by member ID."""
    ids = kit.parse_ids(sequences.names)
    return {ids[row]: sequences[row] for row in np.flatnonzero(ids.notna()).tolist()}
