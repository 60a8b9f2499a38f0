"""Settings: where they are, what they say, and whether to trust them."""
