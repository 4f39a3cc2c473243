"""What every other package shares: errors, files, symbols and tables."""
