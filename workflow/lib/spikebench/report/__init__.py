"""Format the score tables as figures, text and pages. All decisions are made in `score`."""
