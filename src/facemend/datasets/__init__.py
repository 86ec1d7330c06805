"""The Parquet format and the hole generators."""
