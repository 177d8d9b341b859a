"""One shopper's memory as tools for an assistant, by the Model Context Protocol."""
