"""The command `spikebench plan`."""

import pytest

from spikebench import simulate_counts
from spikebench.cli import main
from spikebench.config.reader import read_yaml
from spikebench.config.root import parse_config
from spikebench.pipelines import planning
from tests.helpers import read


@pytest.mark.parametrize(
    ("rows", "expected"), [(None, "Its spike-ins take"), (-92, "It has no spike-ins")]
)
def test_plan_text_matches_its_tables(tmp_path, monkeypatch, capsys, rows, expected):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(planning, "EXPERIMENTS", 2)
    monkeypatch.setattr(planning, "REPLICATES", (2, 4, 12))
    pilot = simulate_counts(3, {"transcripts": 800}, depth=10**6, spike_ins={"dosing_error": 0.15})
    pilot.transcripts[pilot.samples.index][:rows].to_csv("counts.csv")
    pilot.samples[["condition"]].to_csv("samples.csv")
    line = "plan --samples samples.csv --counts counts.csv --fold-change 6 --power 0.6 --out plan"
    assert main(line.split()) == 0

    text = " ".join(capsys.readouterr().out.split())
    assert expected in text
    genes = read("plan/genes.tsv").query("sensitivity >= 0.6 and verdict != 'fails'")
    assert f"change 6-fold: {genes['replicates'].min()} replicates" in text
    shifts = read("plan/shift_power.tsv").query(
        "5e5 < depth < 2e6 and spike_in_share == 0.01 and power >= 0.6"
    )
    assert f"of the time: {shifts['replicates'].min()} replicates" in text
    assert expected in (tmp_path / "plan/report.html").read_text()
    config = read_yaml(tmp_path / "plan/resolved_config.yaml")
    assert list(parse_config(config).resolved_studies) == ["plan"]
