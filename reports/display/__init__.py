"""Reports for the terminal, for notebooks and as JSON; plots; and reproduction scripts."""
