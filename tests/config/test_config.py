"""Tests of parsing, validating and documenting the config."""

import re
import tomllib

import jsonschema
import pytest
import yaml

from spikebench.config.reader import read_yaml, resolve_workflow_config
from spikebench.config.root import Config, parse_config
from spikebench.config.schema import generate_schema
from spikebench.core.errors import InputError
from spikebench.dag.plan import WorkflowPlan
from spikebench.dag.preflight import check_inputs
from spikebench.methods.catalog import NORMALIZATIONS, TESTS
from spikebench.methods.selection import select_study_methods
from tests.helpers import ROOT

OVERLAYS = "paper_finnish", "paper_inputs"
SHIPPED_CONFIGS = sorted(
    path for path in (ROOT / "config").rglob("*.yaml") if path.stem not in OVERLAYS
)


@pytest.mark.parametrize(
    ("raw_config", "message"),
    [
        ({"sed": 1}, "unknown key 'sed'; did you mean 'seed'"),
        ({"defaults": {"replicats": 3}}, "did you mean 'replicates'"),
        (
            {"studies": {"a": {"spike_ins": {"dosing_eror": 1}}}},
            "studies.a: spike_ins.*'dosing_error'",
        ),
        ({"studies": {"a": {"sweep": {"dept": [1000, 2000]}}}}, "did you mean 'depth'"),
        (
            {"studies": {"a": {"sweep": {"up_fraction": [0.5, 2]}}}},
            "up_fraction.*less than or equal to 1",
        ),
        ({"methods": ["deseq+tmm"]}, "did you mean 'deseq2'"),
        (
            {"methods": ["sleuth+alr"], "defaults": {"engine": "counts"}},
            "needs at least 2 bootstraps",
        ),
        ({"methods": ["voom+alr"], "defaults": {"spike_ins": {"fraction": 0}}}, "needs controls"),
        ({"methods": ["aldex2+ruvg"]}, "cannot take any"),
        ({"methods": ["sleuth+quantile"]}, "rewrites the counts"),
        ({"methods": ["voom", "voom+tmm"]}, "two methods are called"),
        (
            {"methods": [{"test": "voom", "normalization": "ruvg", "options": {"kk": 2}}]},
            "unknown option 'kk'",
        ),
        ({"reference": {"baseline": "absent.tsv"}}, "'absent.tsv' does not exist"),
        ({"reference": {"transcripts": 200_001}}, "200000"),
        ({"defaults": {"depth": 10**10}}, "2000000000"),
        ({"defaults": {"replicates": 501}}, "500"),
        (
            {
                "studies": {
                    "a": {"methods": [{"test": "voom", "name": f"m{n}"} for n in range(201)]}
                }
            },
            "200",
        ),
        (
            {"defaults": {"replicates": 2, "depth": 10**9, "relative_depths": [1, 1, 1, 9]}},
            "the limit is 2,000,000,000",
        ),
        ({"custom": {"tests": {"mine": {"command": "x {cuonts} {out}"}}}}, "did you mean 'counts'"),
        ({"defaults": {"experiments": 10_000}}, "the limit is 20,000"),
        (
            {"defaults": {"sweep": {"depth": [*range(1000, 1050)], "replicates": [*range(2, 52)]}}},
            "the limit is 2,000",
        ),
        ({"downloads": {"../x": {"url": "http://127.0.0.1/x"}}}, "must lie inside"),
    ],
)
def test_invalid_config_error_names_cause(raw_config, message):
    with pytest.raises(InputError, match=message):
        check_inputs(WorkflowPlan(parse_config(raw_config)))


def test_infeasible_changed_fraction_error_states_maximum():
    plan = WorkflowPlan(parse_config({"studies": {"a": {"changed_fraction": 0.5}}}))
    with pytest.raises(InputError, match=r"studies.a: .* the largest possible is 0\.2"):
        check_inputs(plan)


def test_sweep_is_cross_product_with_common_seeds():
    sweep = {"spike_ins.dosing_error": [0, 0.1], "replicates": [2, 3, 4]}
    config = parse_config(
        {
            "defaults": {"spike_ins": {"fraction": 0.1}},
            "studies": {"a": {"experiments": 2, "sweep": sweep}},
        }
    )
    planned = [
        experiment
        for chunk in WorkflowPlan(config).chunks.values()
        for experiment in chunk.experiments
    ]
    assert [experiment.number for experiment in planned] == list(range(1, 13))
    assert (
        len(
            {
                (experiment.setting.spike_ins.dosing_error, experiment.setting.replicates)
                for experiment in planned
            }
        )
        == 6
    )
    assert len({experiment.seed for experiment in planned}) == 2
    assert {experiment.setting.spike_ins.fraction for experiment in planned} == {0.1}


def test_large_study_has_bounded_and_stable_chunks():
    def plan_chunks(experiments):
        study = {"experiments": experiments, "engine": "classes", "bootstraps": 100}
        return list(
            WorkflowPlan(
                parse_config({"reference": {"transcripts": 200_000}, "studies": {"a": study}})
            ).chunks.values()
        )

    assert len(plan_chunks(1000)) < 150
    assert plan_chunks(1000)[:15] == plan_chunks(15)


def test_studies_and_methods_replace_defaults(monkeypatch):
    monkeypatch.chdir(ROOT)
    config = resolve_workflow_config({"studies": {"mine": None}, "methods": ["voom"]}, [])
    assert list(config.resolved_studies) == ["mine"]
    assert [method.name for method in select_study_methods(config, "mine").possible] == ["voom+tmm"]


def test_study_names_are_parsed_as_strings(tmp_path):
    (path := tmp_path / "c.yaml").write_text("studies:\n  null: {}\n  010: {}\n  no: {}\n")
    assert list(resolve_workflow_config(yaml.safe_load(path.read_text()), [path]).studies) == [
        "null",
        "010",
        "no",
    ]


def test_default_file_matches_defaults_except_engine_and_experiments():
    shipped = parse_config(read_yaml(ROOT / "config" / "config.yaml"))
    expected = Config(defaults={"engine": "classes", "experiments": 10})
    assert shipped.resolved_studies["small"] == expected.resolved_studies["small"]


@pytest.mark.parametrize(
    ("results", "message"),
    [("out/{name}", "has a brace"), ("~nobody_at_all/out", "home directory")],
)
def test_invalid_results_directory_is_rejected(results, message):
    with pytest.raises(InputError, match=f"results: .*{message}"):
        parse_config({"results": results})


@pytest.mark.parametrize("path", SHIPPED_CONFIGS, ids=lambda path: path.stem)
def test_resolved_config_round_trips(path, monkeypatch):
    monkeypatch.chdir(ROOT)
    config = parse_config(read_yaml(path))
    reparsed = parse_config(
        yaml.safe_load(yaml.safe_dump(config.to_resolved_dict(), sort_keys=False))
    )
    assert WorkflowPlan(reparsed).chunks == WorkflowPlan(config).chunks
    assert reparsed.datasets == config.datasets


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"studies:\n  a: {}\n  a: {}\n", "line 3: 'a' is given twice"),
        (b"studies:\n\ta: {}\n", "line 2: has a tab"),
        ("seed: 1\nresults:\u00a0out\n".encode(), "line 2: has a no-break space"),
        ("studies:\n\u00a0\u00a0a: {}\n".encode(), "line 2: has a no-break space"),
        (b"methods: [voom\nseed: 1\n", "line 2: .* starts on line 1"),
        (b"- a\n", "a mapping"),
        (b"seed: \xe9\n", "UTF-8"),
    ],
)
def test_read_yaml_error_names_file_and_cause(tmp_path, text, message):
    (tmp_path / "c.yaml").write_bytes(text)
    with pytest.raises(InputError, match=f"c.yaml.*{message}"):
        read_yaml(tmp_path / "c.yaml")


def test_schema_is_current_and_rejects_unknown_keys():
    text = (ROOT / "workflow/schemas/config.schema.yaml").read_text()
    assert text.endswith(generate_schema())
    validator = jsonschema.Draft202012Validator(yaml.safe_load(text))
    for path in SHIPPED_CONFIGS:
        validator.validate(read_yaml(path))
    assert not validator.is_valid({"studies": {"a": {"spike_ins": {"mixx": [1, 1]}}}})


def test_conda_environment_has_pinned_versions():
    pinned = {line.split()[0] for line in (ROOT / "envs/constraints.txt").read_text().splitlines()}
    listed = yaml.safe_load((ROOT / "envs/spikebench.yaml").read_text())["dependencies"][-1]["pip"]
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert set(listed) <= pinned
    assert [requirement.split("=")[0] for requirement in listed] == [
        requirement.split(">")[0] for requirement in required if "executor" not in requirement
    ]


def test_docs_cover_every_key_and_method():
    text = (ROOT / "config" / "README.md").read_text() + (ROOT / "docs" / "methods.md").read_text()
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))
    schema = yaml.safe_load(generate_schema())
    sections = [schema, *schema["$defs"].values(), *schema["$defs"]["MethodEntry"]["anyOf"]]
    keys = {key for section in sections for key in section.get("properties", ())}
    assert {"seed", "dosing_error", "normalization"} <= keys
    assert {*keys, *NORMALIZATIONS, *TESTS} - words == set()
