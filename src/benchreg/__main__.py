"""`python -m benchreg`."""

from benchreg._cli import main

if __name__ == "__main__":
    main()
