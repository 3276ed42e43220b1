"""Params, paths and the runner, and what the stages of dvc.yaml share."""
