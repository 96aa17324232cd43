"""What the job worker runs."""
