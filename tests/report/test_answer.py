"""Each sentence of the answer, checked against randomly generated score tables."""

import re

import numpy as np
import pandas as pd
import pytest

from spikebench.report.text.formatting import format_interval, format_percent
from spikebench.report.text.recommendation import KIND_LABELS, format_answer
from spikebench.score.ranking import MethodKind

METHODS = {f"m{index}": list(MethodKind)[index % 7 % 4].value for index in range(7)}
CASE_PREFIXES = (
    "When total RNA per cell changes by at most",
    "When total RNA per cell changes by over",
    "When one group gets more",
)
FDR = r"its FDR is ([\d.]+%)(?: on average and ([\d.]+%) at most)?\."
BEST = rf"(m\d) has the highest sensitivity \(([\d.]+%)\) among [^;]*; {FDR}"
UNDECIDED = rf"(m\d) has a sensitivity of ([\d.]+%) and does not fail, but {FDR}"
FAILURE = (
    r"The FDR fails for (\d) of (\d) methods?\. It is highest for (m\d) in (s\d).*?: ([\d.]+%),"
)


def generate_scores(seed):
    """Generate up to four studies, with sweeps, missing rows, null settings and own methods."""
    random, rows = np.random.default_rng(seed), []
    for study in range(random.integers(1, 5)):
        methods = list(METHODS)[random.choice([0, 0, 0, 3]) :]
        count, setting_count = random.choice([1, 10, 10, 10]), random.integers(1, 4)
        for index in range(setting_count):
            is_null = random.random() < 0.15
            setting = {
                "study": f"s{study}",
                "setting": f'{{"depth": {index}}}' if setting_count > 1 else "",
                "total_rna_change": random.choice([0.5, 1, 1.1, 2]),
                "unequal_dose": random.random() < 0.15,
                "unchanged_share": 1 if is_null else 0.8,
                "experiments": count,
            }
            for method in methods:
                fdr, half_width = random.choice([0.05, 0.05, 0.09, 0.4]) * random.random(), 0.02
                verdict = "fails" if fdr - half_width > 0.05 else "undecided"
                verdict = "holds" if fdr + half_width <= 0.05 else verdict
                scores = {
                    "method": method,
                    "kind": METHODS[method],
                    "signed_fdr": fdr,
                    "signed_sensitivity": np.nan if is_null else random.random() ** 3,
                    "verdict": verdict if count > 1 else "undecided",
                    "scale_bias": random.normal(),
                }
                rows += [setting | scores] * (random.random() > 0.02)
    return pd.DataFrame(rows)


def check_paragraph(text, rows, case_rows, setting_count):
    """Check `text` against the `rows` that it describes, and return how many claims it made."""
    groups = dict(list(rows.groupby("method")))
    failing = set(case_rows["method"][case_rows["verdict"] == "fails"])
    controlling = {
        method: group["signed_sensitivity"].mean()
        for method, group in groups.items()
        if len(group) == setting_count
        and group["signed_fdr"].mean() <= 0.05
        and "fails" not in set(group["verdict"])
    }
    excluded = controlling.keys() & failing
    assert set(re.findall(r"m\d", "".join(re.findall(r"exclude [^.]*", text)))) == excluded
    candidates = {k: v for k, v in controlling.items() if k not in failing and v >= 0.01}
    best = re.findall(BEST, text)
    assert [claim[0] for claim in best] == sorted(candidates, key=candidates.get)[-1:]
    if "No method is shown to control" in text:
        assert controlling.keys() == excluded
    if "No feature changes" in text:
        assert rows["signed_sensitivity"].isna().all()
    claims = best + re.findall(UNDECIDED, text)
    for method, sensitivity, mean_fdr, max_fdr in claims:
        assert "fails" not in set(groups[method]["verdict"])
        assert sensitivity == format_percent(groups[method]["signed_sensitivity"].mean())
        assert mean_fdr == format_percent(groups[method]["signed_fdr"].mean())
        assert (max_fdr or mean_fdr) == format_percent(groups[method]["signed_fdr"].max())
    for count, total, method, study, fdr in re.findall(FAILURE, text):
        failures = rows[rows["verdict"] == "fails"].sort_values("signed_fdr")
        assert (int(count), int(total)) == (failures["method"].nunique(), len(groups))
        worst = failures.iloc[-1]
        assert (method, study, fdr) == (
            *worst[["method", "study"]],
            format_percent(worst["signed_fdr"]),
        )
    return len(claims)


def select_studies(rows, title):
    rows = rows[rows["study"].isin(re.findall(r"\bs\d", title))]
    return rows, len(rows[["study", "setting"]].drop_duplicates())


def test_answer_agrees_with_generated_scores():
    claim_count = 0
    for seed in range(15):
        scores = generate_scores(seed)
        answer = format_answer(scores)
        scores = scores[(scores["experiments"] > 1) & (scores["kind"] != MethodKind.ORACLE)]
        cases = np.where(scores["unequal_dose"], 2, scores["total_rna_change"].isin([0.5, 2]))
        for index, prefix in enumerate(CASE_PREFIXES):
            case_rows = scores[cases == index]
            titles = [title for title in answer.cases if title.startswith(prefix)]
            assert sorted(re.findall(r"\bs\d", " ".join(titles))) == sorted(set(case_rows["study"]))
            for title in titles:
                rows, count = select_studies(case_rows, title)
                for kind, label in KIND_LABELS.items():
                    for text in filter(
                        lambda text, label=label: text.startswith(label), answer.cases[title]
                    ):
                        assert ("The FDR fails" in text) == (
                            "fails" in set(rows["verdict"][rows["kind"] == kind])
                        )
                        claim_count += check_paragraph(
                            text, rows[rows["kind"] == kind], case_rows, count
                        )
        if len(scores):
            case_rows = scores if (cases == 2).all() else scores[cases != 2]
            rows, count = select_studies(case_rows, answer.headline.partition(":")[0])
            claim_count += check_paragraph(answer.headline, rows, case_rows, count)
    assert claim_count > 30


@pytest.mark.parametrize("bounds", [(0, 0), (np.nan, np.nan)])
def test_format_interval_omits_degenerate_interval(bounds):
    assert format_interval(0, *bounds) == "0%"
