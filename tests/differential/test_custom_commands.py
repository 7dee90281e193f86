"""Custom methods that are commands."""

import pytest

from spikebench.config.methods import Custom
from spikebench.config.reader import read_yaml
from tests.helpers import (
    ROOT,
    compute_log10_errors,
    compute_outcomes,
    compute_result_table,
    create_toy_data,
)

EXAMPLES = Custom(**read_yaml(ROOT / "config" / "examples" / "custom_methods.yaml")["custom"])


def make_writer_command(text):
    code = f"import sys; open(sys.argv[1], 'w').write({text!r})"
    return {"command": ["{python}", "-c", code, "{out}"]}


def test_python_examples_detect_changes():
    actual = compute_result_table(create_toy_data(), "welch+control_median", custom=EXAMPLES)
    assert actual["log2fc"][-80:].median() - actual["log2fc"][:300].median() == pytest.approx(
        1.58, abs=0.15
    )
    assert (actual["pvalue"][-80:] < 0.05).mean() > 0.8


def test_r_deseq2_example_matches_built_in_test(rscript):
    rscript("1", packages=["DESeq2"])
    actual, expected = (
        compute_result_table(
            create_toy_data(), f"{test}+alr", custom=EXAMPLES, formula="~batch + condition"
        )
        for test in ("r_deseq2", "deseq2")
    )
    assert compute_log10_errors(expected["pvalue"], actual["pvalue"]).quantile(0.99) < 0.02


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ({"command": "no-such-program {out}"}, "cannot run 'no-such-program'"),
        ({"command": "{python} -c 'raise ValueError(42)' {out}"}, "exit status 1: ValueError: 42"),
        ({"command": "{python} -c pass {out}"}, "wrote nothing"),
        (
            {"command": "{python} -c 'import time; time.sleep(60)' {out}", "timeout": 0.2},
            "did not finish",
        ),
        (make_writer_command("target_id,log2fc\nt001,1\n"), "no column 'pvalue'"),
        (
            make_writer_command("target_id,log2fc,pvalue\nt001,1,7\n"),
            "'7' is not a number from 0 to 1",
        ),
        (make_writer_command("target_id,log2fc,pvalue\nnew,1,0.1\n"), "unknown target_id 'new'"),
        (make_writer_command("target_id,log2fc,pvalue\nt001,1,0.1\nt001,1,0.1\n"), "duplicate"),
    ],
)
def test_command_failure_is_isolated(command, cause):
    actual = compute_outcomes(
        create_toy_data(), ["mine+total", "voom+total"], custom=Custom(tests={"mine": command})
    )
    assert cause in actual["mine+total"].error
    assert actual["voom+total"].value


def test_omitted_feature_is_untested():
    custom = Custom(tests={"mine": make_writer_command("target_id,log2fc,pvalue\nt007,1,0.01\n")})
    assert compute_result_table(create_toy_data(), "mine+total", custom=custom)[
        "qvalue"
    ].dropna().to_dict() == {"t007": 0.01}
