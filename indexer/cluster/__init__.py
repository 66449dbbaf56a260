"""All that talks to the search server."""
