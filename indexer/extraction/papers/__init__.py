"""The published methods, one module for each, and the parts that only they use."""
