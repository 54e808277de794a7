"""The small trained models that ship with the package. Each has a card beside it."""

from pathlib import Path

GENERATOR = Path(__file__).parent / "generator.safetensors"
RECOGNIZERS = {name: GENERATOR.with_stem(name) for name in ("words", "alphabet")}
