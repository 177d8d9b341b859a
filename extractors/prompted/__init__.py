"""Readers that prompt a language model, on llama.cpp or on a server."""
