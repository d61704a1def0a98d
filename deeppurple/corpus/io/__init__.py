"""Turning files into UTF-8 text: archives, compression and lines. This code knows no chess."""
