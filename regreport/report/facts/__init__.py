"""What sections need beyond results.json: decisions, rows of tables and their digits.

A template calls a public function here as `facts.MODULE.function()`, and gets its answer as plain data.
"""
