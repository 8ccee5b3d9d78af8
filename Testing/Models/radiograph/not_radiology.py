"""Pictures that are no radiological image: made-up ones to learn from, and real ones to test on."""

import string
from pathlib import Path

import numpy as np
import skimage
import sklearn
from PIL import Image, ImageDraw, ImageFilter, ImageFont

SIZE = 160


def made_up(random):
    """A grey picture of shapes, text, noise or a chart."""
    picture = random.choice([_shapes] * 5 + [_text] * 2 + [_noise, _chart])(random)
    return np.asarray(picture.filter(ImageFilter.GaussianBlur(random.uniform(0, 0.8))))


def real(data):
    """(name, RGB or grey pixels) of the photographs that two libraries ship, and of kidney histology."""
    paths = [
        *sorted(Path(skimage.__file__).with_name("data").glob("*.[pj][np]g")),
        *sorted((Path(sklearn.__file__).with_name("datasets") / "images").glob("*.jpg")),
        *sorted((data / "kidney-tubules" / "images").iterdir())[::8],
    ]
    # The Shepp-Logan phantom stands for a CT.
    return [(path.name, Image.open(path).convert("RGB")) for path in paths if path.stem != "phantom"]


def _field(random, power):
    frequencies = np.hypot(np.fft.fftfreq(SIZE)[:, None], np.fft.rfftfreq(SIZE)) + 1 / SIZE
    field = np.fft.irfft2(np.fft.rfft2(random.normal(size=(SIZE, SIZE))) / frequencies**power)
    return (field - field.mean()) / field.std()


def _grey(values):
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))


def _noise(random):
    return _grey(128 + 45 * _field(random, random.uniform(0, 1.6)))


def _shapes(random):
    """Shapes that hide each other, which gives the statistics of a photograph. In an X-ray they would add."""
    ground = np.arange(SIZE)[:, None] > random.uniform(0.3, 1.6) * SIZE
    textured = random.uniform(60, 160) + 15 * _field(random, 0.7)
    picture = _grey(np.where(ground, textured, random.uniform(60, 240) + 15 * _field(random, 2)))
    count, rows, columns = int(np.exp(random.uniform(1, 6))), *np.mgrid[:SIZE, :SIZE] / SIZE - 0.5
    for _ in range(count):
        centre, radii = (
            random.uniform(0, SIZE, 2),
            (3 + 50 / count) / random.uniform(0.08, 1) * random.uniform(0.3, 1.7, 2),
        )
        mask = Image.new("L", picture.size)
        draw, box = ImageDraw.Draw(mask), [*(centre - radii), *(centre + radii)]
        if (kind := random.integers(3)) == 2:
            draw.polygon((centre + radii * random.normal(size=(4, 2))).ravel().tolist(), 255)
        else:
            (draw.ellipse, draw.rectangle)[kind](box, 255)
        level, slopes = random.integers(256), random.normal(0, 90, 2)
        picture.paste(_grey(level + slopes[0] * rows + slopes[1] * columns), mask=mask)
    return _grey(np.asarray(picture) + random.uniform(0, 18) * _field(random, random.uniform(0.5, 1.5)))


def _text(random):
    paper, size = int(random.choice([255, 230, 20])), int(np.exp(random.uniform(2, 4)))
    picture, letters = Image.new("L", (2 * SIZE, 2 * SIZE), paper), list(string.ascii_letters + " " * 10)
    lines = ("".join(random.choice(letters, random.integers(70))) for _ in range(random.integers(3, 30)))
    font = ImageFont.load_default(size)
    ImageDraw.Draw(picture).multiline_text(
        random.uniform(0, 60, 2).tolist(), "\n".join(lines), 255 - paper, font
    )
    if random.integers(2):  # Photographed at an angle, in uneven light.
        turned = picture.rotate(random.normal(0, 25), Image.BILINEAR, fillcolor=paper).reduce(2)
        return _grey(0.6 * np.asarray(turned) + 20 * _field(random, 2) + 6 * _field(random, 0.5))
    return picture.reduce(2)


def _chart(random):
    paper = int(random.choice([255, 255, 20]))
    picture = Image.new("L", (SIZE, SIZE), paper)
    draw, step = ImageDraw.Draw(picture), int(random.integers(6, 30))
    draw.rectangle([12, 8, SIZE - 8, SIZE - 12], outline=255 - paper)
    tops = [(x, random.uniform(10, SIZE - 14)) for x in range(14, SIZE - 10 - step, step)]
    if random.integers(2):
        draw.line(tops, 255 - paper, int(random.integers(1, 4)))
    else:
        for x, top in tops:
            draw.rectangle([x, top, x + 0.7 * step, SIZE - 12], int(random.integers(60, 200)))
    return picture
