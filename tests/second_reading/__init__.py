"""A second reading of the public language, written from the docs. Only `compare` and `checker` import the product."""
