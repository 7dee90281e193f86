"""The behaviour of a simulated experiment's spike-ins, and the effect of imputing zeros."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from spikebench.core.count_data import CountData, compute_rates
from spikebench.score.tables import TablePart
from spikebench.simulate.experiment import Experiment
from spikebench.stats.zeros import compute_positive_geometric_mean

RECOMMENDED_DELTA = 0.01
MIN_MEAN_COUNT = 20


def describe_spike_ins(experiment: Experiment) -> Iterator[TablePart]:
    """Yield the spike-ins' fraction of each sample's true counts, and their apparent changes."""
    truth, samples = experiment.transcripts, experiment.samples
    is_added = (truth["spike_in"] & (truth["copies_A"] > 0)).to_numpy()
    if not is_added.any():
        return
    fractions = experiment.counts[is_added] / samples["depth"].to_numpy()
    table = samples[["condition"]].assign(share=fractions.sum(axis=0))
    yield "spike_in_shares", table.reset_index()

    is_second = (samples["condition"] == "B").to_numpy()
    is_detected = fractions[:, is_second].any(axis=1) & fractions[:, ~is_second].any(axis=1)
    spikes, fractions = truth[is_added][is_detected], fractions[is_detected]

    def compute_log2fc(values: np.ndarray) -> np.ndarray:
        return np.log2(values[..., is_second].mean(axis=-1) / values[..., ~is_second].mean(axis=-1))

    changes = pd.DataFrame(
        {"control": spikes["control"], "log2fc": compute_log2fc(fractions) - spikes["log2fc"]}
    )
    ideal = compute_log2fc((samples["true_scale"] / samples["depth"]).to_numpy())
    yield "spike_in_changes", changes.assign(ideal=ideal).reset_index()


def describe_imputation_example(data: CountData) -> Iterator[TablePart]:
    """Yield the bootstraps of the transcript whose variance depends most on imputation."""
    if not data.bootstraps or data.effective_lengths is None or data.controls.empty:
        return
    bootstraps = data.bootstraps
    per_count = compute_rates(np.array(1e6), data.effective_lengths)

    def compute_tpm(sample: int, rows: slice | np.integer) -> np.ndarray:
        replicates = bootstraps[sample]
        return replicates.counts[rows] * per_count[rows, sample, None] / replicates.rate_totals

    is_eligible = data.counts.mean(axis=1) >= MIN_MEAN_COUNT
    min_tpm = np.inf
    zero_sample_counts = np.zeros(len(is_eligible))
    for sample in range(len(bootstraps)):
        values = compute_tpm(sample, np.s_[:])
        is_eligible &= (values < RECOMMENDED_DELTA).mean(axis=1) < 0.3
        zero_sample_counts += (values < 1e-6).any(axis=1)
        min_tpm = min(min_tpm, values.min(where=values > 0, initial=np.inf))
    row = np.argmax(zero_sample_counts * is_eligible)
    denominators = compute_positive_geometric_mean(data.tpm[data.control_rows])
    for delta in (0.65 * min_tpm, RECOMMENDED_DELTA):
        for number, sample in enumerate(data.samples.index):
            ratios = np.log(np.maximum(compute_tpm(number, row), delta) / denominators[number])
            columns = {
                "target_id": data.features[row],
                "delta": delta,
                "sample": sample,
                "log_ratio": ratios,
            }
            yield "imputation_example", pd.DataFrame(columns)
