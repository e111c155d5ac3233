"""The file formats that hold text."""
