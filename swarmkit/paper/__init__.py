"""The experiment of the paper that swarmkit grows from, and its claims."""
