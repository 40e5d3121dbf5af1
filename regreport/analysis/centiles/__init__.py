"""Reference limits: the charts, and whether they hold."""
