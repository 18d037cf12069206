"""What a data set or a classifier reacts to, and whom that falls on."""
