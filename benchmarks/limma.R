# Rscript limma.R FILE SAMPLES FEATURES K prints the seconds that the PCA takes.
arguments <- commandArgs(trailingOnly = TRUE)
sizes <- as.integer(arguments[-1])
x <- matrix(readBin(arguments[1], "double", sizes[1] * sizes[2]), nrow = sizes[2])
library(limma)
cat(system.time(prcomp(t(normalizeQuantiles(x)), rank. = sizes[3]))[["elapsed"]])
