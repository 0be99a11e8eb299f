"""Computation of a distance matrix in tiles, on local threads or on a Dask cluster."""
