"""The file formats in which one stage of the workflow passes its output to the next."""
