"""From a user's files to settings and data."""
