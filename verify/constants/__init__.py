"""The constants of any derivation file, and their values."""
