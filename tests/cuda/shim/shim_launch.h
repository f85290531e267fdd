// Runs a grid: each resident block on a thread of the host.
#pragma once

#include "shim_api.h"
#include "shim_block.h"

#include <fenv.h>
#include <link.h>

enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize,
    cudaFuncAttributePreferredSharedMemoryCarveout,
};

struct cudaLaunchConfig_t {
    dim3 gridDim;
    dim3 blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
};

namespace kiln::shim {

inline thread_local char* dynamic_shared;

struct Launch {
    cudaLaunchConfig_t config;
    void (*body)(const void*);
    const void* closure;
    uint64_t seed = 0;
    uint64_t started_blocks = 0;
};

/// Where the calling thread keeps the `thread_local` variables of one library that start as zeros.
struct ThreadStorage {
    uintptr_t code;
    char* data = nullptr;
    size_t bytes = 0;

    static int find(dl_phdr_info* library, size_t, void* wanted) {
        auto& storage = *static_cast<ThreadStorage*>(wanted);
        const ElfW(Phdr)* locals = nullptr;
        bool has_code = false;
        for (int i = 0; i < library->dlpi_phnum; ++i) {
            const ElfW(Phdr) & part = library->dlpi_phdr[i];
            if (part.p_type == PT_TLS)
                locals = &part;
            if (part.p_type == PT_LOAD)
                has_code |= storage.code - library->dlpi_addr - part.p_vaddr < part.p_memsz;
        }
        if (has_code && locals != nullptr && library->dlpi_tls_data != nullptr) {
            storage.data = static_cast<char*>(library->dlpi_tls_data) + locals->p_filesz;
            storage.bytes = locals->p_memsz - locals->p_filesz;
        }
        return has_code;
    }
};

/// Takes blocks until none is left, on a thread that runs nothing else. So the `thread_local`
/// variables that matter there are the `__shared__` ones, and it may poison them all. The C
/// library has some too, so it must not be linked statically.
struct Resident {
    Launch* launch;
    pthread_t thread;
    Block* block; // kept for its stacks
    char* shared_end;

    static void* enter(void* resident) {
        fesetenv(FE_DFL_ENV);
        static_cast<Resident*>(resident)->run_blocks();
        return nullptr;
    }

    void start(Launch& its_launch) {
        launch = &its_launch;
        if (block == nullptr) {
            constexpr size_t bytes = 256 << 10;
            block = new Block;
            char* const pages = reserve_pages(bytes + page_bytes());
            if (pages == nullptr || mprotect(pages, bytes, PROT_READ | PROT_WRITE) != 0)
                die("there is no memory for a block");
            shared_end = pages + bytes;
        }
        if (pthread_create(&thread, nullptr, enter, this) != 0)
            die("cannot start a thread");
    }

    void run_blocks() {
        constexpr uint64_t prime = 4294967311; // steps through all blocks, in a scrambled order
        const cudaLaunchConfig_t& config = launch->config;
        const dim3 grid = config.gridDim;
        const uint64_t blocks = uint64_t{grid.x} * grid.y * grid.z;
        const size_t shared_bytes = (config.dynamicSmemBytes + 15) / 16 * 16;
        this_block = block; // a library gets its storage at the first use
        ThreadStorage storage = {reinterpret_cast<uintptr_t>(launch->body)};
        dl_iterate_phdr(ThreadStorage::find, &storage);
        for (uint64_t turn; (turn = take_turn()) < blocks;) {
            const uint64_t number = (turn * prime + launch->seed) % blocks;
            if (storage.data != nullptr)
                memset(storage.data, poison, storage.bytes);
            dynamic_shared = shared_end - shared_bytes;
            memset(dynamic_shared, poison, shared_bytes);
            gridDim = grid;
            blockDim = config.blockDim;
            blockIdx = {static_cast<unsigned>(number % grid.x),
                        static_cast<unsigned>(number / grid.x % grid.y),
                        static_cast<unsigned>(number / grid.x / grid.y)};
            block->run(launch->body, launch->closure, launch->seed << 32 | number);
        }
    }

    uint64_t take_turn() {
        return __atomic_fetch_add(&launch->started_blocks, 1, __ATOMIC_RELAXED);
    }
};

/// The dynamic shared memory that a kernel has been allowed.
inline size_t& allowance_of(const void* kernel) {
    struct Entry {
        const void* kernel;
        size_t bytes;
        Entry* next;
    };
    static Entry* known = nullptr;
    for (Entry* entry = known; entry != nullptr; entry = entry->next)
        if (entry->kernel == kernel)
            return entry->bytes;
    known = new Entry{kernel, 48 << 10, known};
    return known->bytes;
}

inline cudaError_t run_grid(Machine& shared, const void* kernel, Launch launch) {
    constexpr int most_residents = 64;
    static Resident residents[most_residents];
    const dim3 grid = launch.config.gridDim;
    const dim3 block = launch.config.blockDim;
    if (block.x * block.y * block.z - 1 >= most_threads || grid.x - 1 >= INT32_MAX ||
        grid.y - 1 >= UINT16_MAX || grid.z - 1 >= UINT16_MAX)
        return cudaErrorInvalidConfiguration;
    if (launch.config.dynamicSmemBytes > allowance_of(kernel))
        return cudaErrorInvalidValue;
    const int count = setting("KILN_SHIM_RESIDENT", 1);
    if (count < 1 || count > most_residents)
        die("KILN_SHIM_RESIDENT must be from 1 to 64");
    launch.seed = static_cast<uint32_t>(++shared.launches + 7919L * setting("KILN_SHIM_SEED", 0));
    shared.with_open_memory([&] {
        for (int i = 0; i < count; ++i)
            residents[i].start(launch);
        for (int i = 0; i < count; ++i)
            pthread_join(residents[i].thread, nullptr);
    });
    return cudaSuccess;
}

template <class Body>
cudaError_t launch(const cudaLaunchConfig_t& config, const void* kernel, const Body& body) {
    const auto run_body = [](const void* closure) { (*static_cast<const Body*>(closure))(); };
    return enqueue(config.stream, [&](Machine& shared) {
        return run_grid(shared, kernel, {config, run_body, &body});
    });
}

} // namespace kiln::shim

/// What `extern __shared__` declares in CUDA.
inline void* emulated_shared_memory() {
    return kiln::shim::dynamic_shared;
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
    static_assert((sizeof(Parameters) + ... + 0) <= 32764, "too many bytes of kernel parameters");
    return kiln::shim::launch(*config, reinterpret_cast<const void*>(kernel),
                              [&] { kernel(arguments...); });
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute attribute, int value) {
    return kiln::shim::call([&](kiln::shim::Machine&) {
        if (value > kiln::shim::most_shared_bytes)
            return cudaErrorInvalidValue;
        if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
            return cudaSuccess;
        // CUDA would lower it, and so fail a launch that another thread is about to make.
        size_t& allowance = kiln::shim::allowance_of(reinterpret_cast<const void*>(kernel));
        if (static_cast<size_t>(value) < allowance)
            return cudaErrorInvalidValue;
        allowance = static_cast<size_t>(value);
        return cudaSuccess;
    });
}

struct cudaFuncAttributes {
    size_t sharedSizeBytes;
};

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel*) {
    *attributes = {};
    return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel, int threads,
                                                          size_t shared_bytes) {
    const bool is_large = threads > 512 || 2 * shared_bytes > kiln::shim::most_shared_bytes;
    return kiln::shim::answer(blocks, is_large ? 1 : 2);
}
