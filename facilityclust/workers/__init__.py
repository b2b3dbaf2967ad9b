"""Work on Dask's workers. Nothing here is imported until a run names a scheduler."""
