"""All that a report may show, and the order in which it is worked out."""
