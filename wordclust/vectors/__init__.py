"""Word vectors: weighted contexts, PCA, neighbours and word2vec files."""
