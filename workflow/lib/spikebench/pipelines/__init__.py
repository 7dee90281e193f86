"""The stages run in one process, for the command line and for Python."""
