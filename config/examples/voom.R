# limma-voom in R, as a test of your own. custom_methods.yaml shows the config.
suppressMessages(library(limma))
paths <- commandArgs(trailingOnly = TRUE)

read_matrix <- function(path) {
  text <- read.delim(path, colClasses = "character", na.strings = NULL, check.names = FALSE)
  matrix(as.numeric(unlist(text[-1])), nrow(text), dimnames = list(text[[1]], names(text)[-1]))
}
counts <- read_matrix(paths[1])
design <- read_matrix(paths[2])
size_factors <- read_matrix(paths[3])[, "size_factor"]

library_sizes <- size_factors * exp(mean(log(colSums(counts))))
fit <- eBayes(lmFit(voom(counts, design, lib.size = library_sizes), design))

write.table(
  data.frame(
    target_id = rownames(counts), log2fc = fit$coefficients[, "tested"],
    se = sqrt(fit$s2.post) * fit$stdev.unscaled[, "tested"], df = fit$df.total,
    pvalue = fit$p.value[, "tested"]
  ),
  paths[4], sep = "\t", row.names = FALSE, qmethod = "double"
)
