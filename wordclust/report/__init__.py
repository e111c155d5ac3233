"""Tables, plots, dendrograms and HTML pages."""
