"""Build the tables that compare results with the truth or, on real data, with each other."""
