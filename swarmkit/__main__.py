"""`python -m swarmkit`, for where the command is not on the path."""

from swarmkit.cli import main

if __name__ == "__main__":
    main()
