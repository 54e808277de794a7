"""Make a stand-in for ISL165 in both of its layouts: `python stand_in.py FOLDER`.

The pictures are coloured blobs. Only their number of classes, their names and their sizes are real.
"""

import sys
from pathlib import Path

import av
import numpy as np
from PIL import Image

CLASSES, FRAMES = 165, 6


def picture(number: int, frame: int, size: tuple[int, int]) -> Image.Image:
    coarse = np.random.default_rng(number).integers(0, 230, (6, 6, 3), dtype=np.uint8)
    return Image.fromarray(coarse + 4 * frame).resize(size)


def make(folder: Path) -> None:
    (folder / "videos").mkdir(parents=True)
    for number in range(CLASSES):
        with av.open(folder / "videos" / f"class_{number}.mp4", "w") as container:
            stream = container.add_stream("libx264", 30, {"preset": "ultrafast"})
            stream.width, stream.height = size = 1920, 1080
            for frame in range(FRAMES):
                image = av.VideoFrame.from_image(picture(number, frame, size))
                container.mux(stream.encode(image))
            container.mux(stream.encode())
        images = folder / "images" / str(number)
        images.mkdir(parents=True)
        for frame in range(0, FRAMES, 2):
            picture(number, frame, (1024, 1024)).save(images / f"image_{frame // 2}.jpg")
    rows = (f"{number},sign {number}\n" for number in range(CLASSES))
    (folder / "labels.csv").write_text("".join(rows))


if __name__ == "__main__":
    make(Path(sys.argv[1]))
