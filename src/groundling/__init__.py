"""Put boxes on words in photos and videos, and learn to from captions alone."""
