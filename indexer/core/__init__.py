"""What every other package shares: documents, errors, options, logs, retries and processes."""
