import "particle.h"

const gravity = 9.81

// Lets the particles fall and bounce, and returns their kinetic energy.
kernel fall(particles: mut Particle[n], dt: f64, steps: i64) -> f64 {
    init(particles)
    | kernel p |> step(0..steps) {
        self {
            if (!p.pinned) {
                p.velocity[2] -= gravity * dt
                p.position += p.velocity * dt
                if (p.position[2] < 0.0) {
                    p.position[2] = 0.0
                    p.velocity[2] *= -p.material.bounce
                }
            }
        }
    }
    |> reduce { energy[f64]  energy += 0.5 * p.material.mass * sum(p.velocity * p.velocity) }
    | reduce r |> return r.energy
}
