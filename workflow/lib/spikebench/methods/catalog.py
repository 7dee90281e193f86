"""The built-in normalizations and tests. A new one is one file in its stage and one entry here."""

from functools import partial

from spikebench.methods.specs import Normalization, Test, Tool

_log_ratio = partial(Normalization, gives_denominator=True)
_on_controls = partial(Normalization, needs_controls=True, sees_shift=True, tests_controls=True)

_NORMALIZATIONS = [
    Normalization("total", "library_size:compute_total_scale", "each sample's total count", "h"),
    Normalization(
        "upper_quartile",
        "library_size:compute_upper_quartile_scale",
        "the upper quartile of the counts (Bullard et al. 2010)",
        "p",
    ),
    Normalization(
        "tmm",
        "library_size:compute_tmm_scale",
        "the trimmed mean of log ratios, TMM (Robinson and Oshlack 2010)",
        "^",
    ),
    Normalization(
        "median_ratio",
        "ratios:compute_median_ratio_scale",
        "the median ratio of all features (Anders and Huber 2010)",
        "v",
    ),
    Normalization(
        "poscounts",
        "ratios:compute_poscounts_scale",
        "the median ratio of the counts above zero, as in DESeq2 (Love et al. 2014)",
        "d",
    ),
    Normalization(
        "quantile",
        "quantile:compute_quantile_scale",
        "the quantiles of the counts (Bolstad et al. 2003)",
        "H",
        gives_counts=True,
    ),
    Normalization(
        "deconvolution",
        "deconvolution:compute_deconvolution_scale",
        "the median ratios of pools of samples (Lun et al. 2016)",
        "1",
    ),
    Normalization(
        "ideges",
        "ideges:compute_ideges_scale",
        "the features that a first test finds unchanged, iDEGES (Sun et al. 2013)",
        "+",
        kernels="edger",
    ),
    Normalization(
        "mode", "mode:compute_mode_scale", "the most common fold change (Zhou et al. 2022)", "x"
    ),
    _log_ratio(
        "clr",
        "log_ratio:compute_clr_scale",
        "the geometric mean of all features, the centred log-ratio (Fernandes et al. 2014)",
        "<",
    ),
    _log_ratio(
        "iqlr",
        "log_ratio:compute_iqlr_scale",
        "the geometric mean of the features of interquartile variance (Wu et al. 2021)",
        ">",
    ),
    _log_ratio(
        "stable_feature",
        "log_ratio:compute_stable_feature_scale",
        "the feature with the steadiest share of the reads (McGee et al. 2019)",
        "2",
    ),
    _on_controls(
        "alr",
        "log_ratio:compute_alr_scale",
        "the geometric mean of the {controls}, the additive log-ratio (McGee et al. 2019)",
        "s",
        gives_denominator=True,
    ),
    _on_controls(
        "spike_ratio",
        "ratios:compute_spike_ratio_scale",
        "the median ratio of the {controls} (Anders and Huber 2010)",
        "o",
    ),
    _on_controls(
        "spike_poisson",
        "poisson:compute_spike_poisson_scale",
        "the total count of the {controls} over the amount put in",
        "P",
    ),
    _on_controls(
        "ruvg",
        "ruvg:compute_ruvg_scale",
        "all features, with the main variation of the {controls} as a covariate, RUVg "
        "(Risso et al. 2014)",
        "X",
        sees_shift=False,
        gives_covariates=True,
    ),
    _on_controls(
        "anchored",
        "anchored:compute_anchored_scale",
        "the {controls} between groups, and the endogenous features between replicates; "
        "the uncertainty of the {controls}, from each group's own variance (MacKinnon and White "
        "1985) and from their heterogeneity (Paule and Mandel 1982), is added to that of each fold "
        "change",
        "D",
        tests_controls=False,
    ),
    Normalization(
        "oracle",
        "oracle:compute_oracle_scale",
        "the simulation's true scale, which no real experiment has",
        "*",
        needs_truth=True,
        sees_shift=True,
    ),
]

# The colours are Okabe and Ito's, which stay distinct with every common colour blindness.
DESEQ2 = Tool("deseq2", "#0072B2")
EDGER = Tool("edger", "#E69F00", "tmm", {"ruvg": {"base": "tmm"}})
VOOM = Tool("voom", "#009E73", "tmm", EDGER.presets)
SLEUTH = Tool("sleuth", "#D55E00", presets={"median_ratio": {"flavor": "sleuth"}})
ALDEX2 = Tool("aldex2", "#CC79A7", "clr", {"iqlr": {"flavor": "aldex2"}}, takes_covariates=False)
ALDEX3 = Tool("aldex3", "#56B4E9", "total")
SWISH = Tool("swish", "#000000", takes_covariates=False)

_edger = partial(Test, tool=EDGER, kernels="edger", takes_offsets=True)
_sleuth = partial(
    Test,
    tool=SLEUTH,
    kernels="sleuth",
    needs_bootstraps=True,
    models_reads=True,
    log_ratio_options=("denominator_variance",),
)
_aldex2 = partial(Test, tool=ALDEX2, kernels="aldex", models_reads=True, draws_shift=True)

_TESTS = [
    Test(
        "deseq2",
        "deseq2:run_deseq2",
        "the Wald test of DESeq2 (Love et al. 2014)",
        DESEQ2,
        kernels="deseq2",
        takes_offsets=True,
    ),
    _edger("edger", "edger:run_edger", "the likelihood-ratio test of edgeR (McCarthy et al. 2012)"),
    _edger(
        "edger_ql",
        "edger_ql:run_edger_ql",
        "the quasi-likelihood F-test of edgeR (Lund et al. 2012)",
    ),
    _edger(
        "edger_divided",
        "edger_ql:run_edger_divided",
        "edgeR on counts divided by their mapping overdispersion (Baldoni et al. 2024)",
        needs_bootstraps=True,
        models_reads=True,
    ),
    Test("voom", "voom:run_voom", "limma-voom (Law et al. 2014)", VOOM, takes_offsets=True),
    _sleuth(
        "sleuth",
        "sleuth:run_sleuth",
        "the Wald test of sleuth (Pimentel et al. 2017)",
        statistic="wald",
    ),
    _sleuth(
        "sleuth_lrt",
        "sleuth:run_sleuth",
        "the likelihood-ratio test of sleuth (Pimentel et al. 2017)",
        statistic="lrt",
    ),
    _aldex2(
        "aldex2",
        "aldex2:run_aldex2",
        "Welch's test in ALDEx2 (Fernandes et al. 2014)",
        statistic="welch",
    ),
    _aldex2(
        "aldex2_wilcoxon",
        "aldex2:run_aldex2",
        "Wilcoxon's test in ALDEx2 (Fernandes et al. 2014)",
        statistic="wilcoxon",
    ),
    _aldex2(
        "aldex2_overlap",
        "aldex2:run_aldex2",
        "the overlap statistic of ALDEx2 (Fernandes et al. 2014)",
        statistic="overlap",
    ),
    Test(
        "aldex3",
        "aldex3:run_aldex3",
        "the linear model of ALDEx3 (Nixon et al. 2025)",
        ALDEX3,
        kernels="aldex",
        models_reads=True,
        draws_shift=True,
    ),
    Test(
        "swish",
        "swish:run_swish",
        "the rank test of swish (Zhu et al. 2019)",
        SWISH,
        needs_bootstraps=True,
        models_reads=True,
    ),
]

NORMALIZATIONS = {record.name: record for record in _NORMALIZATIONS}
TESTS = {record.name: record for record in _TESTS}
WITH_CONTROLS = "anchored"
"""The default normalization of every test on real data with controls."""
