"""Users' tables: reading one, training on it, the model file and its predictions."""
