"""`spikebench plan` on a real pilot, against simulation."""

import time

import numpy as np
import pytest

from spikebench.cli import main
from spikebench.config.reader import read_yaml
from tests.helpers import read
from tests.shift_data import estimate_shift, fit_simulated_shift

REPLICATES, EXPERIMENTS = 8, 600


def test_planned_power_equals_simulated_power(shared, tmp_path):
    directory = shared / "data/collignon2023_paused_esc"
    read(directory / "samples.tsv").query("treatment == 'control'").to_csv(
        tmp_path / "pilot.csv", index=False
    )
    files = {
        "--samples": tmp_path / "pilot.csv",
        "--counts": directory / "RNAseq_raw_counts.txt.gz",
        "--spike-in-counts": directory / "RNAseq_ERCC_counts.txt",
        "--out": tmp_path / "plan",
    }
    start = time.process_time()
    assert (
        main(["plan", "--design", "~genotype", *(f"{key}={path}" for key, path in files.items())])
        == 0
    )
    assert time.process_time() - start < 60

    config = read_yaml(tmp_path / "plan/resolved_config.yaml")
    dosing_errors = config["studies"]["plan"]["spike_ins"]["dosing_error"]
    rng, sizes = np.random.default_rng(0), (REPLICATES, REPLICATES)
    fits = (fit_simulated_shift(rng, sizes, dosing_errors) for _ in range(EXPERIMENTS))
    errors, half_widths = np.transpose([estimate_shift(fit) for fit in fits])
    simulated_power = np.mean(np.log2(1.5) + errors > half_widths)
    planned = read(tmp_path / "plan/shift_power.tsv").query(
        "replicates == @REPLICATES and spike_in_share == 0.01"
    )
    print(dosing_errors, simulated_power, planned["power"].iloc[1])
    assert planned["power"].iloc[1] == pytest.approx(simulated_power, abs=0.05)
