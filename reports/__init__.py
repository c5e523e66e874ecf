"""What a check found, for people and for programs: terminal, JSON, HTML, LaTeX and the lock file."""
