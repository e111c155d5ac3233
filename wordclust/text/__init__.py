"""From files, named corpora and sentences in memory to streams of word ids."""
