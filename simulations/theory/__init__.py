"""What can be computed without running: the optimum, the noise gain and the limit law."""
