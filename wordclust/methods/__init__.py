"""The clustering algorithms, one to a file. `settings.METHODS` lists them."""
