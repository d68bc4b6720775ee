"""From a raw recording to tables, findings, scaling and comparisons."""
