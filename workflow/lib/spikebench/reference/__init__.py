"""The transcripts to simulate: their sequences and baseline abundances."""
