"""Files and frames of each format, opened as a `Table`."""
