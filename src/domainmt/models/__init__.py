"""Backbones, their tokenizers, and the weights that training lays over them."""
