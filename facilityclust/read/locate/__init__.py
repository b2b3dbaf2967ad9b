"""`locate`: positions from postcodes and towns."""
