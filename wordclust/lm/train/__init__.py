"""From text, classes and backgrounds to a model."""
