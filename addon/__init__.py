"""Everything in Python. docs/architecture.md says which package may import which."""
