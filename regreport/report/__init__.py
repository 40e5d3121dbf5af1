"""What the report says, as blocks: the facts and marks that the section templates put into words."""
