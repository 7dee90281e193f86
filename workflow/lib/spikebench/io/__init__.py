"""Reading and atomic writing of tables, sequence files, manifests and the cache."""
