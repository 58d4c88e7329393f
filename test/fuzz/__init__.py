"""Random loop nests, compared with their translations."""
