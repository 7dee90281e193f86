"""Tests that a near miss of an optional column is rejected, not ignored."""

import numpy as np
import pandas as pd
import pytest

from spikebench import InputError, size_factors
from spikebench.config.datasets import Dataset
from spikebench.core.spike_in_sets import ERCC
from spikebench.datasets.baseline import read_pilot
from spikebench.datasets.comparisons import read_validated_samples

SAMPLES = pd.DataFrame({"condition": list("AAABBB")}, pd.Index(list("abcdef"), name="sample"))
FEATURES = [*ERCC.table.index[:5], *(f"g{index}" for index in range(50))]
COUNTS = pd.DataFrame(
    np.random.default_rng(0).negative_binomial(9, 0.05, (55, 6)), FEATURES, SAMPLES.index
)
DOSE_NAMES = (
    "spike_in_amounts,spike_amount,spike_in_dose,spikein_ammount,spkie_in_amount,ERCC amount,"
    "Spike-in volume (ul),amount_of_spike_in,spike_in_amount_ng,spike_in"
)
MIX_NAMES = "mixes,spike_in_mix,spike_mix,ERCC mixes,mix_id,mxi,sequin_mix,mixx"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, "spike_in_amount") for name in DOSE_NAMES.split(",")),
        *((name, "mix") for name in MIX_NAMES.split(",")),
    ],
)
def test_misspelled_spike_in_column_is_rejected(name, expected):
    values = list("333555" if expected == "spike_in_amount" else "111222")
    with pytest.raises(InputError, match=f"is not read; rename it to '{expected}'"):
        size_factors(COUNTS, SAMPLES.assign(**{name: values}))


@pytest.mark.parametrize(
    "name", ["dose", "rna_amount", "spike_in_count", "ercc_reads", "spike_in_batch", "sex", "min"]
)
def test_unrelated_column_is_accepted(name):
    actual = size_factors(COUNTS, SAMPLES.assign(**{name: list("111222")}))
    pd.testing.assert_frame_equal(actual, size_factors(COUNTS, SAMPLES))


def test_near_miss_without_effect_is_accepted():
    samples = SAMPLES.assign(spike_dose=list("121212"))
    assert len(size_factors(COUNTS[5:], samples)) == 6
    assert len(size_factors(COUNTS, samples, design="~spike_dose + condition")) == 6
    assert len(size_factors(COUNTS, samples.assign(spike_dose="2"))) == 6


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("sampel,fastq_1,fastq_2,strandedness,spike_in_amount", "sample"),
        ("sample,fastq_r1,fastq_2,strandedness,spike_in_amount", "fastq_1"),
        ("sample,fastq_1,fatsq_2,strandedness,spike_in_amount", "fastq_2"),
        ("sample,fastq_1,read2,strandedness,spike_in_amount", "fastq_2"),
        ("sample,fastq_1,fastq_2,strand,spike_in_amount", "strandedness"),
        ("sample,fastq_1,fastq_2,strandness,spike_in_amount", "strandedness"),
        ("sample,fastq_1,fastq_2,strandedness,spike_dose", "spike_in_amount"),
    ],
)
def test_misspelled_column_is_rejected_before_quantification(tmp_path, header, expected):
    rows = [f"{'AB'[n % 2]},s{n},{n}_1.fq,{n}_2.fq,reverse,{n + 1}" for n in range(4)]
    (tmp_path / "s.csv").write_text("\n".join([f"condition,{header}", *rows]))
    for name in (f"{index}_{mate}.fq" for index in range(4) for mate in (1, 2)):
        (tmp_path / name).write_text("@r\nACGT\n+\nIIII\n")
    with pytest.raises(InputError, match=f"rename it to '{expected}'"):
        read_validated_samples(Dataset(samples=tmp_path / "s.csv", fasta="t.fa"))


def test_misspelled_path_column_is_rejected(tmp_path):
    SAMPLES.assign(paths="quant").to_csv(tmp_path / "s.csv")
    with pytest.raises(InputError, match="'paths' is not read; rename it to 'path'"):
        read_validated_samples(Dataset(samples=tmp_path / "s.csv"))


def test_misspelled_condition_column_of_pilot_is_rejected(tmp_path):
    SAMPLES.rename(columns={"condition": "conditions"}).to_csv(tmp_path / "s.csv")
    COUNTS.to_csv(tmp_path / "c.csv")
    with pytest.raises(InputError, match="rename it to 'condition'"):
        read_pilot(Dataset(samples=tmp_path / "s.csv", counts=tmp_path / "c.csv"))
