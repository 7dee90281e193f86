"""The `scenarios` key."""

import pytest

from spikebench import InputError
from spikebench.config.reader import read_yaml, resolve_workflow_config
from spikebench.config.root import parse_config
from tests.helpers import ROOT


def test_scenarios_equal_the_studies_of_the_panel():
    config = parse_config({"scenarios": "all"})
    panel = parse_config(read_yaml(ROOT / "config" / "panel.yaml"))
    assert {"nothing", "most_up", "uniform_0.5", "library_batch"} <= config.resolved_studies.keys()
    assert config.seed == panel.seed
    assert not config.files_to_fetch
    for name, study in config.resolved_studies.items():
        assert study == panel.resolved_studies[name]


def test_defaults_override_the_panel_but_not_the_scenario():
    defaults = {"experiments": 2, "replicates": 4, "global_shift": 3}
    config = parse_config({"scenarios": ["uniform_2"], "defaults": defaults, "studies": {"a": {}}})
    study = config.resolved_studies["uniform_2"]
    assert study.repeats == 2
    assert [list(point.swept) for point in study.points] == [["spike_ins.dosing_error"]] * 3
    assert study.points[0].setting.global_shift == 2
    assert len(config.resolved_studies["a"].points) == 1


def test_resolved_config_gives_the_same_studies():
    config = resolve_workflow_config({"scenarios": ["few"]}, [])
    assert list(config.resolved_studies) == ["few"]
    assert parse_config(config.to_resolved_dict()).to_resolved_dict() == config.to_resolved_dict()


@pytest.mark.parametrize(
    ("raw_config", "message"),
    [
        ({"scenarios": ["few_thinned"]}, "no simulated scenario 'few_thinned'"),
        ({"scenarios": "mostup"}, "did you mean 'most_up'"),
        ({"scenarios": ["few"], "studies": {"few": {}}}, "also the name of a study"),
        ({"scenarios": 3}, "scenarios"),
    ],
)
def test_invalid_scenarios_are_rejected(raw_config, message):
    with pytest.raises(InputError, match=message):
        parse_config(raw_config)
