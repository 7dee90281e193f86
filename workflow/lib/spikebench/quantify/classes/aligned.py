"""Estimates and bootstraps of real reads, from the equivalence classes that kallisto found.

They are written as `kallisto quant` writes them, so sleuth and tximport read them too.
"""

import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from spikebench.config.library import Library
from spikebench.core.arrays import Floats, Integers
from spikebench.core.count_data import compute_rates
from spikebench.core.errors import ToolError
from spikebench.quantify.classes import em
from spikebench.quantify.classes.bus import FRAGMENT_BINS, read_bus, read_fragment_histograms
from spikebench.quantify.programs import compute_fragment_moments
from spikebench.reference.fragments import compute_truncated_means

HEXAMER_COUNT = 4**6
FRAGMENT_SAMPLE_SIZE = 10_000


def quantify_classes(
    bus_directory: Path,
    lengths: Integers,
    library: Library,
    bootstraps: int,
    seed: int,
    output_directory: Path,
) -> None:
    """Estimate and bootstrap the output of `kallisto bus`, in the format of `kallisto quant`."""
    classes, outcomes = read_bus(bus_directory, np.array([2**32]))
    if not outcomes.nnz:
        raise ToolError("kallisto aligned none of the reads; expected reads of these transcripts")
    counts = outcomes.toarray().T.astype(np.int64)
    fragment_weights = _read_fragment_weights(bus_directory, library)
    effective_lengths = lengths - compute_truncated_means(lengths, fragment_weights) + 1
    estimates, rounds = em.estimate(classes, counts, effective_lengths[:, None])
    rng = np.random.default_rng(seed)
    replicates = em.bootstrap(classes, counts[:, 0], effective_lengths, rounds[0], bootstraps, rng)
    read_rates = compute_rates(estimates[:, 0], effective_lengths)
    target_ids = (bus_directory / "transcripts.txt").read_text(encoding="utf-8").splitlines()
    table = pd.DataFrame(
        {
            "target_id": target_ids,
            "length": lengths,
            "eff_length": effective_lengths,
            "est_counts": estimates[:, 0],
            "tpm": 1e6 * read_rates / read_rates.sum(),
        }
    )
    run_info = json.loads((bus_directory / "run_info.json").read_bytes())
    aligned_count = int(counts.sum())
    run_info |= {
        "n_bootstraps": bootstraps,
        "bootstraps_by": "spikebench",
        "n_pseudoaligned": aligned_count,  # `kallisto bus` 0.48 counts too few.
        "p_pseudoaligned": round(100 * aligned_count / run_info["n_processed"], 1),
    }
    (output_directory / "run_info.json").write_text(
        json.dumps(run_info, indent=1), encoding="utf-8"
    )
    table.to_csv(output_directory / "abundance.tsv", sep="\t", index=False, float_format="%.6g")
    with (
        (output_directory / "abundance.h5").open("w+b") as raw_file,
        h5py.File(raw_file, "w") as file,
    ):
        _write_abundance(file, table, fragment_weights, run_info)
        for index, column in enumerate(replicates.T):
            file.create_dataset(
                f"bootstrap/bs{index}", data=column, compression=1, shuffle=True, track_times=False
            )


def _read_fragment_weights(bus_directory: Path, library: Library) -> Floats:
    """Return kallisto's length distribution: observed for pairs, and normal for single reads."""
    if library.paired:
        # `kallisto quant` takes the lanes in order until it has enough pairs.
        lanes = read_fragment_histograms(bus_directory)
        pair_counts = lanes.sum(axis=1)
        used_counts = np.diff(np.minimum(pair_counts.cumsum(), FRAGMENT_SAMPLE_SIZE), prepend=0)
        return used_counts / np.maximum(pair_counts, 1) @ lanes
    mean, sd = compute_fragment_moments(library)
    return np.exp(-0.5 * ((np.arange(FRAGMENT_BINS) - mean) / sd) ** 2)


def _write_abundance(
    file: h5py.File, table: pd.DataFrame, fragment_weights: Floats, run_info: dict
) -> None:
    file["est_counts"] = table["est_counts"]
    file.create_group("aux").update(
        ids=np.array([name.encode() for name in table["target_id"]]),
        lengths=table["length"].to_numpy(np.int32),
        eff_lengths=table["eff_length"],
        fld=np.rint(fragment_weights * 10_000 / max(fragment_weights.sum(), 1)).astype(np.int32),
        bias_observed=np.ones(HEXAMER_COUNT, np.int32),
        bias_normalized=np.ones(HEXAMER_COUNT),
        num_bootstrap=np.array([run_info["n_bootstraps"]], np.int32),
        num_processed=np.array([run_info["n_processed"]]),
        index_version=np.array([run_info["index_version"]], np.int32),
        **{
            key: np.array([run_info[key].encode()])
            for key in ("kallisto_version", "call", "start_time")
        },
    )
