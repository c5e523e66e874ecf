"""Whether one bound or statement is as strong as another."""
