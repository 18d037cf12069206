"""Word vectors: reading, debiasing and measuring."""
