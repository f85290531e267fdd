"""The peers and the sizes of images.k."""

from typing import Any

import numpy as np
from ways import Array

from survey.inputs import cropped, every_other, every_other_row, first_columns, integers, one_column
from survey.kernel import Kernel, prange


def blur(xp: Any, image: Any) -> Any:
    p = xp.astype(image, xp.int16)  # PyTorch has no arithmetic on uint16.
    rows = p[:-2] + 2 * p[1:-1] + p[2:]
    return xp.astype((rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:] + 8) >> 4, xp.uint8)


def blur_loops(p: Array) -> Any:
    h, w = p.shape
    out = np.empty((h - 2, w - 2), np.uint8)
    for i in prange(h - 2):
        a, b, c = p[i], p[i + 1], p[i + 2]
        for j in range(w - 2):
            left = a[j] + 2 * b[j] + c[j]
            middle = a[j + 1] + 2 * b[j + 1] + c[j + 1]
            right = a[j + 2] + 2 * b[j + 2] + c[j + 2]
            out[i, j] = (left + 2 * middle + right + 8) >> 4
    return out


def sobel(xp: Any, image: Any) -> Any:
    p = xp.astype(image, xp.float32)
    across, down = p[:, 2:] - p[:, :-2], p[2:] - p[:-2]
    gx = across[:-2] + 2 * across[1:-1] + across[2:]
    gy = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    return xp.sqrt(gx * gx + gy * gy)


def sobel_loops(p: Array) -> Any:
    h, w = p.shape
    out = np.empty((h - 2, w - 2), np.float32)
    for i in prange(h - 2):
        a, b, c = p[i], p[i + 1], p[i + 2]
        for j in range(w - 2):
            x = np.int32(a[j + 2] + 2 * b[j + 2] + c[j + 2] - (a[j] + 2 * b[j] + c[j]))
            y = np.int32(c[j] + 2 * c[j + 1] + c[j + 2] - (a[j] + 2 * a[j + 1] + a[j + 2]))
            gx, gy = np.float32(x), np.float32(y)
            out[i, j] = np.sqrt(gx * gx + gy * gy)
    return out


def grey(xp: Any, rgb: Any) -> Any:
    p = xp.astype(rgb, xp.float32)
    return xp.astype(0.299 * p[:, :, 0] + 0.587 * p[:, :, 1] + 0.114 * p[:, :, 2] + 0.5, xp.uint8)


def grey_loops(rgb: Array) -> Any:
    h, w, _ = rgb.shape
    red, green, blue = np.float32(0.299), np.float32(0.587), np.float32(0.114)
    out = np.empty((h, w), np.uint8)
    for i in prange(h):
        p = rgb[i].ravel()  # The stride of 3 becomes a constant.
        for j in range(w):
            level = red * p[3 * j] + green * p[3 * j + 1] + blue * p[3 * j + 2]
            out[i, j] = np.int32(level + np.float32(0.5))
    return out


def look_up(xp: Any, image: Any, table: Any) -> Any:
    return xp.take(table, image)


def look_up_loops(image: Array, table: Array) -> Any:
    out = np.empty(image.shape, np.uint8)
    for i in prange(len(image)):
        for j in range(image.shape[1]):
            out[i, j] = table[image[i, j]]
    return out


def erode(xp: Any, image: Any) -> Any:
    rows = xp.minimum(xp.minimum(image[:-2], image[1:-1]), image[2:])
    return xp.minimum(xp.minimum(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])


def erode_loops(p: Array) -> Any:
    h, w = p.shape
    out = np.empty((h - 2, w - 2), np.uint8)
    for i in prange(h - 2):
        a, b, c = p[i], p[i + 1], p[i + 2]
        for j in range(w - 2):
            left, middle = min(a[j], b[j], c[j]), min(a[j + 1], b[j + 1], c[j + 1])
            out[i, j] = min(left, middle, a[j + 2], b[j + 2], c[j + 2])
    return out


def composite(xp: Any, top: Any, bottom: Any, opacity: Any) -> Any:
    a = xp.astype(opacity[:, :, None], xp.int32)
    return xp.astype((a * top + (255 - a) * bottom + 127) // 255, xp.uint8)


def composite_loops(top: Array, bottom: Array, opacity: Array) -> Any:
    h, w = opacity.shape
    out = np.empty((h, 3 * w), np.uint8)
    for i in prange(h):
        over, under = top[i].ravel(), bottom[i].ravel()  # The stride of 3 becomes a constant.
        for j in range(w):
            a = opacity[i, j]
            for k in range(3):
                mixed = np.uint16(a * over[3 * j + k] + (255 - a) * under[3 * j + k] + 127)
                out[i, 3 * j + k] = mixed // np.uint16(255)
    return out.reshape(h, w, 3)


def sharpen(xp: Any, rgb: Any) -> Any:
    p = xp.astype(rgb, xp.int16)
    around = p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]
    return xp.astype(xp.clip(5 * p[1:-1, 1:-1] - around, 0, 255), xp.uint8)


def sharpen_loops(rgb: Array) -> Any:
    h, w, _ = rgb.shape
    out = np.empty((h - 2, 3 * (w - 2)), np.uint8)
    for i in prange(h - 2):
        a, b, c = rgb[i].ravel(), rgb[i + 1].ravel(), rgb[i + 2].ravel()
        for j in range(3 * (w - 2)):
            level = np.int16(5 * b[j + 3] - np.int16(a[j + 3] + c[j + 3] + b[j] + b[j + 6]))
            out[i, j] = min(max(level, np.int16(0)), np.int16(255))
    return out.reshape(h - 2, w - 2, 3)


KERNELS = [
    Kernel(
        blur,
        blur_loops,
        lambda h, w: (integers(h, w),),
        [(9, 13), (361, 421), (5501, 6101), (1501, 1901)],
        cropped,
    ),
    Kernel(
        sobel,
        sobel_loops,
        lambda h, w: (integers(h, w),),
        [(9, 13), (221, 281), (3301, 4101), (1001, 1201)],
        every_other,
    ),
    Kernel(
        grey,
        grey_loops,
        lambda h, w: (integers(h, w, 3),),
        [(9, 11), (241, 321), (3601, 4801), (1081, 1441)],
        first_columns,
        slack=1,
    ),
    Kernel(
        look_up,
        look_up_loops,
        lambda h, w: (integers(h, w), integers(256, seed=1)),
        [(9, 11), (361, 421), (5501, 6101), (1501, 1901)],
        one_column,
        idioms=[lambda image, table: table[image]],
    ),
    Kernel(
        erode,
        erode_loops,
        lambda h, w: (integers(h, w),),
        [(9, 13), (361, 421), (5501, 6101), (1501, 1901)],
        every_other_row,
    ),
    Kernel(
        composite,
        composite_loops,
        lambda h, w: (integers(h, w, 3), integers(h, w, 3, seed=1), integers(h, w, seed=2)),
        [(5, 7), (151, 201), (2201, 3001), (601, 901)],
        cropped,
    ),
    Kernel(
        sharpen,
        sharpen_loops,
        lambda h, w: (integers(h, w, 3),),
        [(5, 7), (201, 251), (2901, 3901), (801, 1101)],
        cropped,
    ),
]
