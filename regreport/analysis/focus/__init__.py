"""One effect of interest: its adjusted means, contrasts, curve and subgroups."""
