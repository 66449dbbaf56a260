"""Writing documents with their index terms to the search server."""
