# Rscript limma_batches.R MATRIX SHEET FORMULA OUT: limma's answer for samples in rows.
arguments <- commandArgs(trailingOnly = TRUE)
x <- limma::normalizeQuantiles(t(as.matrix(read.csv(arguments[1], header = FALSE))))
sheet <- read.csv(arguments[2])
design <- model.matrix(as.formula(arguments[3]), sheet)
corrected <- suppressWarnings(limma::removeBatchEffect(x, sheet$batch, design = design))
writeBin(as.vector(corrected), arguments[4])
