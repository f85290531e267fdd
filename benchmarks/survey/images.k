// Filters on images of bytes.

kernel blur(image: u8[h, w]) -> u8[h - 2, w - 2] {
    const p = u16(image)
    const rows = p[:-2] + 2 * p[1:-1] + p[2:]
    return u8((rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:] + 8) >> 4)
}

kernel sobel(image: u8[h, w]) -> f32[h - 2, w - 2] {
    const p = f32(image)
    const across = p[:, 2:] - p[:, :-2]
    const down = p[2:] - p[:-2]
    const gx = across[:-2] + 2.0 * across[1:-1] + across[2:]
    const gy = down[:, :-2] + 2.0 * down[:, 1:-1] + down[:, 2:]
    return sqrt(gx * gx + gy * gy)
}

kernel grey(rgb: u8[h, w, 3]) -> u8[h, w] {
    const p = f32(rgb)
    return u8(0.299 * p[:, :, 0] + 0.587 * p[:, :, 1] + 0.114 * p[:, :, 2] + 0.5)
}

kernel look_up(image: u8[h, w], table: u8[256]) -> u8[h, w] {
    return table[image]
}

kernel erode(image: u8[h, w]) -> u8[h - 2, w - 2] {
    const rows = min(min(image[:-2], image[1:-1]), image[2:])
    return min(min(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])
}

// Lays one RGB image over another, with an opacity for each pixel.
kernel composite(top: u8[h, w, 3], bottom: u8[h, w, 3], opacity: u8[h, w]) -> u8[h, w, 3] {
    const a = i32(opacity[:, :, None])
    return u8(div(a * i32(top) + (255 - a) * i32(bottom) + 127, 255))
}

kernel sharpen(rgb: u8[h, w, 3]) -> u8[h - 2, w - 2, 3] {
    const p = i16(rgb)
    const around = p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]
    return u8(clip(5 * p[1:-1, 1:-1] - around, 0, 255))
}
