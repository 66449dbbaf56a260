"""The search server: the client, the catalogue of indices, and what we store in them."""
