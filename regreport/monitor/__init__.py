"""New rows, judged by an earlier run's model before any refit."""
