// The application's own types, which know nothing of Kiln.
#pragma once

namespace game {

struct Material {
    float mass;
    float bounce; // the share of its speed that a particle keeps when it hits the floor
};

struct Particle {
    bool pinned; // padding follows
    double position[3];
    double velocity[3];
    Material material;
    const char* name; // kernels neither see nor change a pointer
};

} // namespace game
