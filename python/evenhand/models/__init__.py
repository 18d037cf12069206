"""Training, mitigating, comparing and moderating.

What a saved model needs in use imports numpy alone; the rest is imported for training.
"""
