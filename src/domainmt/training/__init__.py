"""The one training loop, with its batches, schedules and resumable state."""
