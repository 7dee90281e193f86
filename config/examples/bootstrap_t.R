# A test of your own in R that reads the bootstraps: a t-test on log counts, whose variance is
# never less than what the bootstraps show. custom_methods.yaml shows the config.
paths <- commandArgs(trailingOnly = TRUE)

read <- function(path) {
  text <- read.delim(path, colClasses = "character", na.strings = NULL, check.names = FALSE)
  matrix(as.numeric(unlist(text[-1])), nrow(text), dimnames = list(text[[1]], names(text)[-1]))
}
estimates <- read(paths[1])
bootstraps <- read(paths[2]) # Its columns are called SAMPLE:1, SAMPLE:2 and so on.
design <- read(paths[3])
factors <- read(paths[4])[, "size_factor"]

sample_of <- sub(":[0-9]+$", "", colnames(bootstraps))
inferential <- rowMeans(sapply(colnames(estimates), function(sample) {
  apply(log2(bootstraps[, sample_of == sample] / factors[sample] + 0.5), 1, var)
}))

fit <- lm.fit(design, t(log2(sweep(estimates, 2, factors, "/") + 0.5)))
variance <- pmax(colSums(fit$residuals^2) / fit$df.residual, inferential)
log2fc <- fit$coefficients["tested", ]
se <- sqrt(variance * solve(crossprod(design))["tested", "tested"])

write.table(
  data.frame(
    target_id = rownames(estimates), log2fc = log2fc, se = se,
    pvalue = 2 * pt(-abs(log2fc / se), fit$df.residual)
  ),
  paths[5], sep = "\t", row.names = FALSE, qmethod = "double"
)
