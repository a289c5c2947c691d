"""Learning how a field's names look, from captions and from boxes. It needs NumPy alone."""
