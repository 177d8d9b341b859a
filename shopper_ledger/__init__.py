"""Front doors: command line, settings, HTTP and the demo."""
