"""Text to sign: a plan of signs, their frames, and a strip or a video of them."""
