"""One module per section. Each opens with its conclusion and then shows the evidence."""
