"""From an iris to a template, and from two templates to a decision."""
