"""Where text comes from: files, folders, URLs, named corpora and sentences in memory."""
