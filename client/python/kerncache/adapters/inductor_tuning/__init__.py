"""Inductor's tuning."""
