"""Calls the example kernels on NumPy arrays."""

from pathlib import Path

import kiln
import numpy as np

KERNELS = Path(__file__).resolve().parent.parent / "kernels"


def main() -> None:
    arrays = kiln.load(KERNELS / "arrays.k")
    x = np.array([3.0, 4.0])
    print(arrays.normalize(x), kiln.last_call().path)
    print(arrays.normalize(x[::-1]), kiln.last_call().reason)

    particles = kiln.load(KERNELS / "particles.k")
    pts = np.array([(0.0, 1.0), (1.0, 2.0)], dtype=[("x", "f8"), ("mass", "f8")])
    with kiln.options(dispatch="verify"):
        total, count = particles.drift(pts, dx=0.5, steps=10)
    print(f"x={pts['x']} total={total} count={count}")


if __name__ == "__main__":
    main()
