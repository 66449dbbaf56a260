"""Reading ranges of changes, extracting their keyphrases and handing them to a sink."""
