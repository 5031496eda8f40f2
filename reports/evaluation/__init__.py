"""Measuring a store against questions and labels."""
