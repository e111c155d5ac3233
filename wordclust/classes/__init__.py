"""Word classes, the trees above them, their files and their quality."""
