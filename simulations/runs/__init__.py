"""Planning, running, saving and summarising."""
