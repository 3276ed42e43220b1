"""The robustness experiment: train on one domain, and test on the others."""
