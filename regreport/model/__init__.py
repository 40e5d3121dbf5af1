"""Design matrices, least squares, covariances and prediction. No I/O."""
