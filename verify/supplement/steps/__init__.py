"""The audited statements, in the order of the supplement, and then the repaired theorems."""
