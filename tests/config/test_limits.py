"""Tests that a config past a stated limit is rejected before anything is expanded."""

import pytest

from spikebench.config import root
from spikebench.config.reader import read_yaml
from spikebench.core.errors import InputError


def build_alias_chain(first_value, template, level_count):
    lines = [f"a{n}: &a{n} " + template.replace("*", f"*a{n - 1}") for n in range(1, level_count)]
    return "\n".join([f"a0: &a0 {first_value}", *lines])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (build_alias_chain("[x]", "[*, *, *, *, *, *, *, *, *]", 10), "limit of 4 MB"),
        (build_alias_chain("[]", "{x: *, y: *, z: *}", 30), "limit of 4 MB"),
        (build_alias_chain("{x: 1}", "{<<: [*, *, *, *]}", 11), "limit of 4 MB"),
        (build_alias_chain("x" * 5000, "[*, *, *, *, *, *]", 5), "limit of 4 MB"),
        (build_alias_chain("[x]", "[*]", 100), "limit of 50 levels"),
        ("a: " + "[" * 600 + "]" * 600, "line 1: .* limit of 50 levels"),
        ("studies:\n  a: &a\n    spike_ins: *a", r"line 3: the alias \*a is inside its own anchor"),
        ("a: &a {<<: *a}", "inside its own anchor"),
    ],
    ids=["lists", "mappings", "merges", "text", "chain", "nesting", "cycle", "merge_cycle"],
)
def test_read_yaml_rejects_excessive_expansion(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_yaml(tmp_path / "config.yaml")


def test_read_yaml_accepts_aliases_and_merge_keys(tmp_path):
    (tmp_path / "config.yaml").write_text("a: &a {x: [1]}\nb: *a\nc: {<<: *a, y: 2}")
    expected = {"a": {"x": [1]}, "b": {"x": [1]}, "c": {"x": [1], "y": 2}}
    assert read_yaml(tmp_path / "config.yaml") == expected


SWEEP = {"sweep": {"depth": list(range(1000, 1045)), "global_shift": list(range(1, 45))}}


@pytest.mark.parametrize(
    ("defaults", "study", "study_count", "message"),
    [
        ({}, SWEEP, 300, "594,000 experiments; the limit is 20,000"),
        (SWEEP, {"experiments": 4}, 3, "23,760 experiments"),
        ({}, {}, 20_001, "20,001 studies"),
    ],
)
def test_experiment_limit_precedes_sweep_expansion(
    monkeypatch, defaults, study, study_count, message
):
    monkeypatch.setattr(root, "expand_sweep", lambda *_: pytest.fail("a sweep was expanded"))
    studies = {f"s{index}": study for index in range(study_count)}
    with pytest.raises(InputError, match=message):
        root.parse_config({"defaults": defaults, "studies": studies})
