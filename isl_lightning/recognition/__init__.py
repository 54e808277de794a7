"""Sign to text: from landmarks to labels, and from labels to speech."""
