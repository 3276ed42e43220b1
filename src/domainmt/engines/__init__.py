"""Beam search over token ids, by our own engine, CTranslate2 or transformers' `generate`."""
