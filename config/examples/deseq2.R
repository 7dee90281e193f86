# A test of your own in R: the real DESeq2. custom_methods.yaml shows the config.
suppressMessages(library(DESeq2))
paths <- commandArgs(trailingOnly = TRUE)

read <- function(path) {
  text <- read.delim(path, colClasses = "character", na.strings = NULL, check.names = FALSE)
  matrix(as.numeric(unlist(text[-1])), nrow(text), dimnames = list(text[[1]], names(text)[-1]))
}
counts <- read(paths[1])
storage.mode(counts) <- "integer"
design <- read(paths[2])

data <- DESeqDataSetFromMatrix(counts, data.frame(row.names = colnames(counts)), design)
sizeFactors(data) <- read(paths[3])[, "size_factor"]
found <- results(DESeq(data, quiet = TRUE), name = "tested")

write.table(
  data.frame(
    target_id = rownames(found), log2fc = found$log2FoldChange, se = found$lfcSE,
    pvalue = found$pvalue, qvalue = found$padj
  ),
  paths[4], sep = "\t", row.names = FALSE, qmethod = "double"
)
