"""Words, tables and figures for finished results. Computes no statistic."""
