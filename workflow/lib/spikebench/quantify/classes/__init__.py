"""kallisto's estimates without reads: learn its equivalence classes once, then draw from them."""
