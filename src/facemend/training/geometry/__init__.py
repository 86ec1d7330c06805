"""The geometry network: landmarks and parsing of a masked crop."""
