"""Quantile normalisation and PCA: checks, labels, models and verification round the kernel."""
