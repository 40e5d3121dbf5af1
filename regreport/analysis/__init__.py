"""One module per question that the report answers, each with the frozen type of its answer. No I/O."""
