"""One sequence with e[t+1] ≤ f(t, e[t]): the simplest system, for which rates and later bounds are found too."""
