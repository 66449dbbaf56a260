"""Quality reports: keyphrases against labels, and search against relevance judgments."""
