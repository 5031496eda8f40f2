"""A reader for each format of export."""
