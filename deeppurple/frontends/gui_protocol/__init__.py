"""The eight-digit protocol between the engine and a GUI, over TCP."""
