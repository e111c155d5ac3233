"""From a mixture to the back-off n-gram that is nearest to it, which an ARPA file can hold."""
