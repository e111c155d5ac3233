"""A mixture of components, such as n-gram tables and caches, and the weights that combine them."""
