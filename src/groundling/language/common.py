"""The commonest words of requests, for which answering has something ready."""

NAMES = """person object man woman guy girl boy kid lady child baby player head face hair hand shirt
    jacket hat cap helmet coat sweater dress suit pants shorts jeans glasses glass plate table bike
    phone""".split()  # noqa: SIM905

# Each basic colour's usual tones in a photo, in light and in shade.
SWATCHES = {
    "black": "#0a0a0a #282828 #14141e",
    "gray": "#5a5a5a #808080 #a0a0a5",
    "white": "#c8c8c8 #e6e6e6 #ffffff #c8d2e1 #e1dcc8",
    "brown": "#462d19 #78502d #a07850 #c8aa82",
    "red": "#d21e1e #8c1419 #e64646 #5a1419",
    "orange": "#f07814 #c85a14 #ff9b46",
    "yellow": "#f5dc1e #c8aa14 #f0e678 #d2e632",
    "green": "#28a03c #1e5028 #6e8c46 #8cd264 #148c78",
    "blue": "#1e50c8 #19285a #5a8cc8 #96bee6 #14a0d2 #3c506e",
    "purple": "#6e32a0 #46235a #a082c8",
    "pink": "#f096b4 #e63c8c #e6b4be",
}
