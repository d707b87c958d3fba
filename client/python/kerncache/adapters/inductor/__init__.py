"""torch.compile's graphs and compiles."""
