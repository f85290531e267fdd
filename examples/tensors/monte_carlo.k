// Prices call options by simulating geometric Brownian motion. A random number depends only on
// the seed and its own index, so the price does not depend on the number of threads.

import std/random

// Pays on the last price.
kernel european(
    spot: f64, strike: f64, rate: f64, sigma: f64, years: f64, paths: i64, seed: u32,
) -> f64 {
    const drift = (rate - 0.5 * sigma * sigma) * years
    const last = spot * exp(drift + sigma * sqrt(years) * normal(seed, arange(paths)))
    return exp(-rate * years) * mean(max(last - strike, 0.0))
}

// The mean of one path's prices, as a multiple of its first.
fn mean_growth(path: i64, dates: i64, drift: f64, shock: f64, seed: u32) -> f64 {
    var log_growth = 0.0
    var total = 0.0
    for date in 0..dates {
        log_growth += drift + shock * normal(seed, path * dates + date)
        total += exp(log_growth)
    }
    return total / f64(dates)
}

// Pays on the mean price over evenly spaced dates.
kernel asian(
    spot: f64, strike: f64, rate: f64, sigma: f64, years: f64, paths: i64, dates: i64, seed: u32,
) -> f64 {
    const dt = years / f64(dates)
    const drift = (rate - 0.5 * sigma * sigma) * dt
    const average = spot * mean_growth(arange(paths), dates, drift, sigma * sqrt(dt), seed)
    return exp(-rate * years) * mean(max(average - strike, 0.0))
}
