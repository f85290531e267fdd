// One call's dealings with CUDA: its stream, its memory, its launches and its first failure.
#pragma once

#include "kiln/core/device.h"
#include "kiln/cuda/processor.h"

namespace kiln::rt::cuda {

/// A grid of one dimension.
struct Geometry {
    i64 blocks;
    int threads;
    size_t shared_bytes = 0; // dynamic
};

/// Everything is enqueued on one stream. After a failure, nothing more is.
class Session : public DeviceMemory {
public:
    Session(Context& context, const Processor& its_processor, void* its_stream)
        : processor(its_processor), stream(static_cast<cudaStream_t>(its_stream)),
          context_(context) {}

    const Processor& processor;
    const cudaStream_t stream;

    kiln_status status() const { return status_; }

    /// Makes the call fail unless CUDA reports success. `action` continues "cannot ".
    bool check(cudaError_t error, const char* action) {
        if (error != cudaSuccess && status_ == KILN_OK) {
            error_ = error;
            failed_action_ = action;
            status_ = report_failure();
        }
        return status_ == KILN_OK;
    }

    /// Replaces the call's message, to which the checks that followed may have added.
    kiln_status report_failure() { return fail_with(context_, error_, failed_action_); }

    void* allocate(i64 bytes) override {
        void* data = nullptr;
        if (status_ != KILN_OK)
            return nullptr;
        const cudaError_t error = cudaMallocFromPoolAsync(
            &data, static_cast<size_t>(max<i64>(bytes, 1)), processor.pool, stream);
        if (error == cudaErrorMemoryAllocation)
            cudaGetLastError(); // the caller reports it, and the host must not find it later
        else
            check(error, "allocate memory");
        return error == cudaSuccess ? data : nullptr;
    }

    void release(void* data) override {
        if (data != nullptr)
            check(cudaFreeAsync(data, stream), "free memory");
    }

    bool fill(void* data, int byte, i64 bytes) {
        return status_ == KILN_OK &&
               check(cudaMemsetAsync(data, byte, static_cast<size_t>(bytes), stream),
                     "fill memory");
    }

    template <class... Parameters, class... Arguments>
    bool launch(void (*kernel)(Parameters...), Geometry geometry, const Arguments&... arguments) {
        // Up to 48 KiB need no permission, but the kernel's static shared memory counts too.
        constexpr size_t usual_shared_bytes = 40 << 10;
        if (status_ != KILN_OK || geometry.blocks <= 0)
            return status_ == KILN_OK;
        if (geometry.shared_bytes > usual_shared_bytes &&
            !check(allow_all_shared_memory(kernel), "reserve shared memory"))
            return false;
        ++launches_;
        cudaLaunchConfig_t config = {};
        config.gridDim.x = static_cast<unsigned>(min<i64>(geometry.blocks, highest<u32>));
        config.blockDim.x = static_cast<unsigned>(geometry.threads);
        config.gridDim.y = config.gridDim.z = config.blockDim.y = config.blockDim.z = 1;
        config.dynamicSmemBytes = geometry.shared_bytes;
        config.stream = stream;
        return check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
    }

    i64 launches() const { return launches_; }

    /// Waits for the stream. After a failure it gives zeros.
    void fetch(const void* source, void* destination, size_t bytes) {
        const bool arrived =
            status_ == KILN_OK &&
            check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToHost, stream),
                  "read a result") &&
            check(cudaStreamSynchronize(stream), "finish a kernel");
        if (!arrived)
            memset(destination, 0, bytes);
    }

    template <class T>
    T fetch(const T* source) {
        T value;
        fetch(source, &value, sizeof value);
        return value;
    }

protected:
    ~Session() = default;

private:
    /// The limit is the kernel's and not the launch's, so all host threads must set the same one.
    template <class Kernel>
    cudaError_t allow_all_shared_memory(Kernel* kernel) const {
        cudaFuncAttributes attributes = {};
        if (const cudaError_t error = cudaFuncGetAttributes(&attributes, kernel))
            return error;
        return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    processor.shared_bytes -
                                        static_cast<int>(attributes.sharedSizeBytes));
    }

    Context& context_;
    kiln_status status_ = KILN_OK;
    i64 launches_ = 0;
    cudaError_t error_ = cudaSuccess;
    const char* failed_action_ = "";
};

inline Session& session_of(const Frame& frame) {
    return *static_cast<Session*>(frame.context->device);
}

/// Device memory for the work that is enqueued during its life. `data` is null on failure.
template <class T>
struct Scratch {
    Session& session;
    T* const data;

    Scratch(Session& owner, i64 count)
        : session(owner), data(count > highest<i64> / 2 / i64{sizeof(T)}
                                   ? nullptr
                                   : static_cast<T*>(owner.allocate(count * i64{sizeof(T)}))) {}
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() { session.release(data); }
};

} // namespace kiln::rt::cuda
