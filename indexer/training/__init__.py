"""Scripts that fit the constants which ship with the package."""
