"""Rows that stay on Dask workers, behind the interface that the one trainer uses."""
