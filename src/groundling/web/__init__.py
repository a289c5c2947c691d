"""The local page and the HTTP endpoint: a thin shell over the library. Needs the extra "web"."""
