"""The web board. A tab holds its own game and sends it whole, so the server remembers nothing."""
