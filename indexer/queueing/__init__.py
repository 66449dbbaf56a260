"""The watcher, and the ledger through which it and the workers share out ranges."""
