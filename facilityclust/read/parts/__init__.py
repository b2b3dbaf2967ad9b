"""CSV and Parquet, read a part at a time."""

from facilityclust.read.parts.stream import Part, Stream, open_stream

__all__ = ["Part", "Stream", "open_stream"]
