// Multi-head attention: in each head, n queries look up m keys and mix their values.

import "../kernels/tensors.k"

kernel attention(
    q: f32[heads, n, d], k: f32[heads, m, d], v: f32[heads, m, e],
) -> f32[heads, n, e] {
    return softmax(q @ k.mT / sqrt(f32(d))) @ v
}
