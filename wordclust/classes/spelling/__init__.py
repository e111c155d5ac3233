"""What a word's spelling says of its class."""
