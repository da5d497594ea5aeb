"""How a job runs: on which ranks, cores and memory, and for how long."""
