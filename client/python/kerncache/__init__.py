"""Compile kernel modules once, and share them with every process on the node."""
