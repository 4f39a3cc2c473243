"""What is minimised, and by which steps."""
