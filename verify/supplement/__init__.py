"""All that knows this paper: its statements, hypotheses, constants, worlds and witnesses."""
