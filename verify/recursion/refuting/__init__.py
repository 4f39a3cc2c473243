"""Counterexamples to any system's claim. `trajectory` and `witness` replay them, and the rest only proposes."""
