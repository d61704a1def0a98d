"""The Universal Chess Interface. `session` is quick to import, and loads the rest when asked."""
