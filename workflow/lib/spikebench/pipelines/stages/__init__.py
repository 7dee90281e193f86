"""The stages of a benchmark. Each is a module of its own, so that a job imports only its code."""
