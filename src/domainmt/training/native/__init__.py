"""Training adapters on the CPU, with the native engine's products and no padding."""
