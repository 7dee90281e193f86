"""Tests of the detection of kits under pipelines' feature names, and of their mixes."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from spikebench import InputError, analyze
from spikebench.core.spike_in_sets import ERCC, SEQUINS, SIRV, SpikeInSet, match_kit_members

SAMPLES = pd.DataFrame({"condition": list("AAABBB")}, ["A1", "A2", "A3", "B1", "B2", "B3"])
READ_ID = "00c56e36-33e3-48bb-8da8-50daa48eade3"


def simulate_kit(kit, mixes):
    """Return the counts of a kit, with one of `mixes` in each condition."""
    rng = np.random.default_rng(0)
    amounts = kit.table[np.repeat(mixes, 3)] * rng.lognormal(0, 0.4, (len(kit.table), 1))
    means = amounts * 2000 / kit.table[kit.mixes].mean(axis=None)
    return pd.DataFrame(rng.poisson(means), kit.table.index, SAMPLES.index)


def add_host(spike_in_counts):
    """Prepend 200 genes that all double in condition B."""
    rng = np.random.default_rng(1)
    means = rng.lognormal(6, 1, (200, 1)) * rng.lognormal(0, 0.1, (200, 6)) * np.repeat([1, 2], 3)
    host = pd.DataFrame(rng.poisson(means), [f"gene{n}" for n in range(200)], SAMPLES.index)
    return pd.concat([host, spike_in_counts])


def assert_twofold_shift(counts, samples=SAMPLES, **settings):
    analysis = analyze(counts, samples, "voom+anchored", **settings)
    table = analysis.results["voom+anchored"]
    assert ((table["role"] == "endogenous") == table.index.str.startswith("gene")).all()
    assert analysis.shift["log2_shift"].iloc[0] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("template", ["{}_gene", "{}.2", "{}.1_gene", "g{}", "gSpikein_{}", "{}|x"])
@pytest.mark.parametrize("kit", [ERCC, SIRV, SEQUINS], ids=lambda kit: kit.name)
def test_kit_ids_ignore_affixes(kit: SpikeInSet, template):
    assert kit.parse_ids(kit.table.index.map(template.format)).equals(kit.table.index)


def test_kit_ids_accept_accessions_and_long_read_names():
    assert set(ERCC.parse_ids(pd.Index(["DQ459430_gene", "DQ459430.2", "ERCC-00002A"]))) == {
        "ERCC-00002"
    }
    names = ["R1_12_2_R1_12", f"{READ_ID}_R2_46", "R1_11_9805055_9811632_1", f"{READ_ID}_chrIS:95"]
    assert list(SEQUINS.parse_ids(pd.Index(names))) == ["R1_12_2", "R2_46", "R1_11", "chrIS"]
    assert not match_kit_members(
        pd.Index(["contig_R1_11", "R1_11_g5", "R1_999_gene", "Chris"])
    ).any()


@pytest.mark.parametrize("values", [("1", "2"), ("Mix 1", "mix_2"), ("Sequin Mix A", "B")])
def test_sequins_mixes_accept_numbers(values):
    counts = add_host(simulate_kit(SEQUINS, ["A", "B"]))
    assert_twofold_shift(counts, SAMPLES.assign(mix=np.repeat(values, 3)))


def test_numbered_sirv_mixes_are_rejected_with_accepted_names():
    counts = add_host(simulate_kit(SIRV, ["E0", "E1"]))
    with pytest.raises(InputError, match="'mix' is '1', not E0 or E1 or E2"):
        analyze(counts, SAMPLES.assign(mix=list("111222")))


@pytest.mark.parametrize("kit", [SIRV, SEQUINS], ids=lambda kit: kit.name)
def test_ercc_mix_numbers_do_not_apply_to_second_kit(kit):
    spike_ins = pd.concat([simulate_kit(ERCC, ["1", "2"]), simulate_kit(kit, kit.mixes[:1] * 2)])
    assert_twofold_shift(add_host(spike_ins), SAMPLES.assign(mix=list("111222")))


@pytest.mark.parametrize(
    ("kit", "mixes"),
    [(kit, mixes) for kit in (ERCC, SIRV, SEQUINS) for mixes in permutations(kit.mixes, 2)],
    ids=lambda value: getattr(value, "name", None) or "-".join(value),
)
def test_undeclared_mixes_are_named(kit, mixes):
    with pytest.raises(InputError) as error:
        analyze(add_host(simulate_kit(kit, mixes)), SAMPLES, "voom+anchored")
    assert f"'A3' look like {kit.name} Mix {mixes[0]}" in str(error.value)
    assert f"'B3' look like {kit.name} Mix {mixes[1]}" in str(error.value)
    assert " or ".join(kit.mixes) in str(error.value)


def test_sirv_loci_do_not_get_whole_gene_amounts():
    """LRGASP splits each gene into loci, whose isoforms have other ratios than the gene."""
    loci = SIRV.table["alias"] + np.where(SIRV.table["E2"] > 0.5, "A", "B")
    counts = simulate_kit(SIRV, ["E0", "E2"])
    counts[:] = np.random.default_rng(0).poisson(500 * SIRV.table[["E0"] * 3 + ["E2"] * 3])
    samples = SAMPLES.assign(mix=["E0"] * 3 + ["E2"] * 3)
    assert_twofold_shift(add_host(counts.groupby(loci).sum()), samples)


def test_annotation_columns_identify_spike_ins():
    """As TALON writes: numbered rows, and novel isoforms that only their gene identifies."""
    known = simulate_kit(SEQUINS, ["A", "B"])
    known = known.assign(annot_gene_id=SEQUINS.table["alias"], annot_transcript_id=known.index)
    novel = known.nlargest(20, "A1").assign(annot_transcript_id="TALONT01", B1=5, B2=5, B3=5)
    spike_ins = pd.concat([known, novel], ignore_index=True).rename(index=str)
    assert_twofold_shift(add_host(spike_ins), SAMPLES.assign(mix=list("AAABBB")))


def test_spike_in_pattern_falls_back_to_annotation():
    spike_ins = simulate_kit(SIRV, ["E0", "E0"]).reset_index(drop=True).assign(species="fly")
    assert_twofold_shift(add_host(spike_ins.rename(index=str)), spike_ins="^fly$")


def test_description_that_mentions_kit_is_not_spike_in():
    counts = add_host(simulate_kit(ERCC, ["1", "1"])).assign(product="SIRV2 coat protein")
    assert_twofold_shift(counts)
