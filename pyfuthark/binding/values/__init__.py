"""Codecs: each Futhark type to and from its Python form."""
