"""Reading k from the data, when nothing else decides it."""
