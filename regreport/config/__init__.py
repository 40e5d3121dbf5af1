"""What the user asked for: schema, YAML loading and formula syntax. Imports no numerical library."""
