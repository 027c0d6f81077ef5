"""What any layer may use: compiling, linear algebra, checks, worker processes and files."""
