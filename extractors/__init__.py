"""Session text to verified reading: model files, decoding, the verifier and sensitive topics."""
