# The R originals on a count table whose first half of columns is group A:
#   Rscript peers.R METHOD COUNTS [OUT]
# With METHOD_batch, the samples of each group are in two batches by turns; with METHOD_paired,
# they are paired in order. edger_ql is edgeR 3's.
# Prints the CPU seconds of the method alone, and writes its p- and q-values.
arguments <- commandArgs(trailingOnly = TRUE)
counts <- as.matrix(read.delim(arguments[2], row.names = 1))
group <- factor(rep(c("A", "B"), each = ncol(counts) / 2))
within <- rep(seq_len(ncol(counts) / 2), 2)
batch <- factor(if (endsWith(arguments[1], "_paired")) within else within %% 2)
method <- sub("_(batch|paired)$", "", arguments[1])
formula <- if (method == arguments[1]) ~group else ~batch + group
design <- model.matrix(formula)
package <- switch(method, deseq2 = , median_ratio = "DESeq2", deconvolution = "scran", "edgeR")
suppressMessages(library(package, character.only = TRUE))
normalized <- function() calcNormFactors(DGEList(counts))

methods <- list(
  deseq2 = function() {
    data <- DESeq(DESeqDataSetFromMatrix(counts, data.frame(group, batch), formula), quiet = TRUE)
    results(data)[c("pvalue", "padj")]
  },
  edger = function() {
    data <- estimateGLMCommonDisp(normalized(), design)
    data <- estimateGLMTagwiseDisp(estimateGLMTrendedDisp(data, design), design)
    topTags(glmLRT(glmFit(data, design)), Inf, sort.by = "none")$table[c("PValue", "FDR")]
  },
  edger_ql = function() {
    fit <- glmQLFit(estimateDisp(normalized(), design, tagwise = FALSE), design)
    topTags(glmQLFTest(fit), Inf, sort.by = "none")$table[c("PValue", "FDR")]
  },
  voom = function() {
    fit <- eBayes(lmFit(voom(normalized(), design), design))
    topTable(fit, ncol(design), Inf, sort.by = "none")[c("P.Value", "adj.P.Val")]
  },
  tmm = normalized,
  median_ratio = function() estimateSizeFactorsForMatrix(counts),
  quantile = function() normalizeQuantiles(counts),
  deconvolution = function() calculateSumFactors(counts, sizes = seq(3, ncol(counts), 2))
)
cat(sum(system.time(result <- methods[[method]]())[1:2]))
if (length(arguments) > 2) {
  write.table(setNames(as.data.frame(result), c("pvalue", "qvalue")), arguments[3], sep = "\t")
}
