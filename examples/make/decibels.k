fn to_decibels(amplitude: f32) -> f32 { return 20.0 * log10(amplitude) }
fn from_decibels(level: f32) -> f32 { return pow(10.0, level / 20.0) }
