"""Kept until its importers take these from `encoding`."""

from domainmt.formats.encoding import codec_named, encoding_of, read_utf8

__all__ = ["codec_named", "encoding_of", "read_utf8"]
