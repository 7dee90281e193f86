"""Format tables as sentences and short tables, without importing Matplotlib."""
