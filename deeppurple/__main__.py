"""Makes `python -m deeppurple` the same as `deeppurple`."""

from deeppurple.cli import main

if __name__ == "__main__":
    main()
