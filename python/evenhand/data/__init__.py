"""Files and frames to a `Dataset`, and the identity lexicon."""
