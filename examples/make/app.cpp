// Calls the kernels of audio.k on a std::vector.
#include "audio.h"

#include <cstdio>
#include <vector>

int main() {
    std::vector<float> samples = {0.0F, 0.05F, 0.1F, 0.05F, 0.0F, -0.05F, -0.1F, -0.05F};
    const auto [peak, rms] = audio::levels(samples);
    std::printf("peak %.1f dB, rms %.1f dB\n", peak, rms);

    audio::amplify_into(samples, samples, 6.0F);
    std::printf("peak %.1f dB after 6 dB of gain\n", audio::levels(samples).peak);

    try {
        std::vector<float> too_short(3);
        audio::amplify_into(too_short, samples, 6.0F);
    } catch (const kiln::Error& error) {
        std::puts(error.what());
    }
}
