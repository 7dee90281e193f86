"""After random edits, the workflow's results equal those of a run from scratch."""

import pytest

from tests.workflow.project import check_random_edits


@pytest.mark.parametrize("seed", range(6))
def test_results_after_random_edits_equal_a_run_from_scratch(tmp_path, seed):
    check_random_edits(tmp_path, seed, includes_report=True)
