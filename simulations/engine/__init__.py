"""The update, applied to many trajectories at once."""
