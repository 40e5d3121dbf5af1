"""Blocks to files: HTML, PDF and exports. They decide how the report looks, and know none of its words."""
