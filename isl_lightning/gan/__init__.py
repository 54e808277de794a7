"""The class-conditional progressive GAN with self-attention, and its training."""
