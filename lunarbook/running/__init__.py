"""Where fits run, and the cache that keeps them."""
