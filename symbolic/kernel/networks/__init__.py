"""What a transformer is, what it computes, and how large it is."""
