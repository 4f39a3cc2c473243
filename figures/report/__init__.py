"""paper_checks.md, and the job that writes it with everything else."""
