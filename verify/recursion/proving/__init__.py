"""Proofs of any system's claim. `rules` says what must be shown, and the rest only proposes."""
