"""The data types that stages exchange: counts, designs, size factors, results and spike-in sets."""
