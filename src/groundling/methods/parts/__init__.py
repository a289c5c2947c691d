"""What the papers' methods share: their region features, word vectors and vocabularies."""
