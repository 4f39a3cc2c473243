"""One recipe for each figure, and the look that they share."""
