"""Delimited text, Excel and Parquet, as people save them."""
