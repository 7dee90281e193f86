"""Statistical functions that several stages use. They take and return arrays."""
