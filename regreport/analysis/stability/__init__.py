"""Whether the effect of the focus survives other rows, other errors and another form of model."""
