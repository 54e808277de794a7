"""Attention and convolution as plain tensor functions."""
