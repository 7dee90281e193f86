"""Synthesize FASTQ from a count for each transcript."""
