"""The papers' training protocols, and `reproduce`. No everyday command imports this."""
