"""Beam search over token ids, on CTranslate2 or on torch."""
