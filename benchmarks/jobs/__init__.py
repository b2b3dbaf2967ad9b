"""One module for each group of jobs. A job is a function marked `@job` that yields rows."""
