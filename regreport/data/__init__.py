"""From files to typed batches, with every row accounted for and assigned to a side of the split."""
