"""Evidence from sentence vectors: a pretrained encoder's, or sums of word vectors."""
