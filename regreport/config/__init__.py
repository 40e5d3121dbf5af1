"""What the user asked for: schema, YAML loading and formula syntax."""
