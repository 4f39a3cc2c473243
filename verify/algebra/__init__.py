"""Formulas and what can be shown of them: grammar, exact arithmetic, printing, the solver and the kernel."""
