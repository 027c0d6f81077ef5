"""Users' tables and the bundled data sets."""
