// The forward pass of a small convolutional network, on [batch, channel, row, column] images.

const stride = 2

// One matrix product per image: each filter, as a row, times each patch, as a column.
// The matrix of patches is only a way to index x, and is never stored.
kernel conv2d(
    x: f32[b, c, h, w], filters: f32[f, c, kh, kw],
) -> f32[b, f, div(h - kh, stride) + 1, div(w - kw, stride) + 1] {
    const oh = div(h - kh, stride) + 1
    const ow = div(w - kw, stride) + 1
    const patches = windows(x, [kh, kw])[:, :, ::stride, ::stride]    // [b, c, oh, ow, kh, kw]
    const columns = reshape(permute(patches, [0, 1, 4, 5, 2, 3]), [b, c * kh * kw, oh * ow])
    return reshape(reshape(filters, [f, c * kh * kw]) @ columns, [b, f, oh, ow])
}

// The largest of each 2 x 2 block. An odd last row or column is dropped.
kernel max_pool(x: f32[b, c, h, w]) -> f32[b, c, div(h, 2), div(w, 2)] {
    return max(windows(x, [2, 2])[:, :, ::2, ::2], axis=[4, 5])
}

kernel cnn(
    x: f32[b, c, h, w],
    filters: f32[f, c, kh, kw],
    filter_bias: f32[f],
    weights: f32[features, classes],
    bias: f32[classes],
) -> f32[b, classes] {
    const maps = max(conv2d(x, filters) + filter_bias[:, None, None], 0.0)
    return reshape(max_pool(maps), [b, features]) @ weights + bias
}
