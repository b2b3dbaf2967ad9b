"""The world's countries, towns and postcodes, from packages of data. Nothing here is loaded until it is asked for."""
