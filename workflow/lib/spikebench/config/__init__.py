"""The typed config, which rejects unknown keys.

Every job imports this package, so it imports nothing slower than pydantic.
"""
