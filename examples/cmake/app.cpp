// Runs motion.k in place on the application's own structs.
#include "motion.h"
#include "particle.h"

#include <cstdio>
#include <vector>

int main() {
    std::vector<game::Particle> particles = {
        {false, {0, 0, 10}, {1, 0, 0}, {2.0F, 0.5F}, "stone"},
        {false, {0, 0, 1}, {0, 0, 0}, {0.1F, 0.9F}, "ball"},
        {true, {0, 0, 3}, {0, 0, 0}, {1.0F, 0.0F}, "lamp"},
    };
    const double energy = motion::fall(particles, 0.001, 1000);
    for (const game::Particle& particle : particles)
        std::printf("%s is %.1f m up\n", particle.name, particle.position[2]);
    std::printf("kinetic energy: %.0f J\n", energy);
}
