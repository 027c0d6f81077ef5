"""The one driver: it decodes, evaluates, counts, stops and records for every algorithm."""
