// Recovers a signal from blurred, mixed and noisy samples, by regularised least squares:
//
//     minimise  |gains * (mixing @ blur(x)) - samples|^2 + damping^2 |x|^2
//
// CGLS needs only the operator and its adjoint, so neither the product nor the normal equations
// are ever formed.
import std/random

// Each element is mixed with the two before it. The adjoint mixes it with the two after it.
fn blur(v: f64[n]) -> f64[n] {
    return windows(pad(v, [2, 0]), [3]) @ [0.1, 0.3, 0.6]
}

// Stops after `limit` steps, or once the gradient is within `tolerance` of its first length.
kernel recover(
    mixing: fixed f64[m, n], gains: fixed f64[m], samples: f64[m], damping: f64,
    tolerance: f64, limit: i64,
) -> (signal: f64[n], steps: i64) {
    const B = matfree(n, n, blur, fn(v) { return flip(blur(flip(v))) })
    const A = vstack(fuse(diag(gains) @ dense(mixing)) @ B, damping * identity(n))

    var x = zeros(f64, [n])
    var residual = pad(samples, [0, n])
    var direction = A.H @ residual
    var slope = sum(direction * direction)
    var taken = 0
    const enough = tolerance * tolerance * slope
    for t in 0..limit {
        if (slope <= enough) { break }
        const image = A @ direction
        const alpha = slope / sum(image * image)
        x += alpha * direction
        residual -= alpha * image
        const gradient = A.H @ residual
        const next = sum(gradient * gradient)
        direction = gradient + next / slope * direction
        slope = next
        taken += 1
    }
    return x, taken
}

const truth = sin(0.2 * arange(40))
const mixer = reshape(normal(1, arange(120 * 40)), [120, 40])
const gain = 0.5 + uniform(2, arange(120))
const seen = gain * (mixer @ blur(truth)) + 0.01 * normal(3, arange(120))
const found = recover(mixer, gain, seen, 0.01, 1.0e-10, 200)
print.ln("{{ found.steps }} steps, and at most {{ max(abs(found.signal - truth)):.4f }} from the truth")
