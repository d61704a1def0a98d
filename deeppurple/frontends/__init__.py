"""Ways to meet the engine: a terminal, UCI, a socket, a browser."""
