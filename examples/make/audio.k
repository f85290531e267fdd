import "decibels.k"

// The peak and the average level of a recording, in decibels.
kernel levels(samples: f32[n]) -> (peak: f32, rms: f32) {
    return to_decibels(max(abs(samples))), to_decibels(sqrt(mean(samples * samples)))
}

// Louder by `gain` decibels, clipped to full scale.
kernel amplify(samples: f32[n], gain: f32) -> f32[n] {
    return clip(samples * from_decibels(gain), -1.0, 1.0)
}
