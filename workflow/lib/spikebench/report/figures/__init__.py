"""Draw tables as figures. `catalog` lists them all."""
