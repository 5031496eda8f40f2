"""Fits the shipped models on data/examples. It is for development, and no part of the installed package."""
