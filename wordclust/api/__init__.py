"""The functions that `wordclust` exports. The commands are thin layers over them."""
