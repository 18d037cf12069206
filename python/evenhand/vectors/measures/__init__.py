"""What debiasing did to a set of vectors: the bias that is left, and the use that is kept."""
