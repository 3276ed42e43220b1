"""The layer study, and the experiment on unseen domains."""
