"""The tables that the score stage may pass to the report, and their required columns.

Tables of simulations start with `study`, `setting` and usually `experiment`. Tables of real data
start with `dataset`, and `contrast` or `draw`.
"""

_MEASURES = "fdr sensitivity signed_fdr signed_sensitivity"

REQUIRED_COLUMNS = {
    # Simulations; real data have `runs` and the realism tables too.
    "runs": "method tool test options normalization scale seconds error uses_controls",
    "test_options": "method option text number",
    "experiments": (
        "seed changed changed_up total_rna_change dose_ratio tested tested_changed "
        "changed_features unchanged_share"
    ),
    "scores": f"method level calls {_MEASURES}",
    "curves": f"method called_share {_MEASURES}",
    "by_expression": f"method mean_count_from {_MEASURES}",
    "fold_changes": "method true_log2fc log2fc",
    "scale_errors": "normalization bias scatter",
    "spike_in_shares": "sample condition share",
    "spike_in_changes": "target_id control log2fc ideal",
    "imputation_example": "target_id delta sample log_ratio",
    "summary": f"method level experiments failed calls {_MEASURES} verdict unchanged_share",
    "accuracy": "method null_p_below_0.05 null_ks bias rmse coverage partial_auc",
    "differences": "method other level experiments signed_fdr signed_sensitivity",
    "planning": (
        "method sensitivity sensitivity_low sensitivity_high signed_fdr "
        "sensitivity_at_true_fdr target reaches_target"
    ),
    "realism": "samples depth_variation correlation first_component_share",
    "realism_by_mean": "mean_count_from features dispersion zero_share",
    # Real data.
    "overview": "comparison kind first second samples tested controls control_kind table status",
    "samples": "sample group reads",
    "read_qc": "sample read_count aligned_count aligned_fraction strand mean_fragment_length",
    "resemblance": "sample group pc1 pc2 pc1_share pc2_share resembles is_outlier",
    "controls": "target_id input mean_count share influence",
    "dose_response": "sample kit mix detected slope r_squared detection_limit",
    "spike_in_counts": "kit target_id sample amount count",
    "mix_ratios": "mixes target_id expected_log2_ratio observed_log2_ratio",
    "data_record": "control_ids doses is_length_scaled is_whole_table",
    "method_records": "method normalization test seed adjustment excluded_samples",
    "features": "target_id name is_tested has_counts",
    "sample_counts": "sample method normalized_counts",
    "factors": "sample group normalization size_factor se",
    "notes": "normalization finding value",
    "remarks": "text",
    "shift": "method log2_shift se df low high status control_heterogeneity",
    "kits": "kit fold_change",
    "contradictions": "sample group relative_amount",
    "calls": "method tested up down median_log2fc",
    "changes": "method target_id name role mean_count log2fc pvalue qvalue called",
    "flips": "from to kept reversed lost gained",
    "measured": "id first second log2fc",
    "consistency": "method level calls fdr sensitivity",
    "null_calls": "method level calls",
}
