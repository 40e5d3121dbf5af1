"""The covariance of the coefficients under each kind of standard error. `sandwich` has the table of kinds."""
