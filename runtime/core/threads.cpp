// Runs tasks on OpenMP or on the host's executor.
#include "kiln/core/threads.h"

#include "kiln/abi/streaming.h"
#include "kiln/core/float_environment.h"
#include "kiln/core/machine.h"
#include "kiln/core/settings.h"

#include <algorithm>
#include <utility>

// What `#pragma omp parallel` compiles to in GCC. Calling it gives libgomp under Clang too.
extern "C" {
void GOMP_parallel(void (*function)(void*), void* data, unsigned threads, unsigned flags);
int omp_get_thread_num();
int omp_get_num_threads();
int omp_in_parallel();
}

namespace kiln::rt {
namespace {

thread_local i32 own_position = 0;

struct Tasks {
    i32 count;
    Task task;
    const void* closure;
};

void run_one(void* data, i64 position) {
    const Tasks& tasks = *static_cast<const Tasks*>(data);
    const DefaultFloatEnvironment environment;
    const i32 outer = std::exchange(own_position, static_cast<i32>(position));
    tasks.task(tasks.closure, position);
    own_position = outer;
    finish_streaming();
}

/// OpenMP may give fewer threads than were asked for, as it does inside a parallel region.
void run_share(void* data) {
    const i32 count = static_cast<const Tasks*>(data)->count;
    const i32 team = omp_get_num_threads();
    for (i32 position = omp_get_thread_num(); position < count; position += team)
        run_one(data, position);
}

i32 thread_limit(const Context& context) {
    const kiln_options& options = context.options;
    if (context.in_parallel || options.threads == 1)
        return 1;
    if (options.executor != nullptr && options.executor->threads > 0)
        return std::min(options.executor->threads,
                        options.threads > 0 ? options.threads : INT32_MAX);
    // The child of a fork has none of OpenMP's threads, and would wait for them for ever.
    if (options.executor == nullptr && is_forked_child())
        return 1;
    return options.threads > 0 ? options.threads : available_cpus();
}

/// The size of the team that libgomp keeps for one thread of the host.
class TeamSize {
public:
    /// libgomp ends the threads that a smaller team leaves out, and starts them again for the next
    /// large one. So a team shrinks only after many jobs in a row have wanted fewer.
    i32 for_job(i32 wanted, i32 limit) {
        if (wanted >= size_ || size_ > limit || ++smaller_jobs_ == patience) {
            size_ = wanted > size_ ? size_ + growth(wanted - size_) : wanted;
            smaller_jobs_ = 0;
        }
        return size_;
    }

private:
    static constexpr i32 patience = 256;

    /// libgomp ends the process if it cannot start a thread. In a shortage the host keeps half of
    /// what is left.
    i32 growth(i32 wanted) {
        if (jobs_until_retry_ > 0) {
            --jobs_until_retry_;
            return 0;
        }
        const i32 spare = spare_threads(wanted);
        jobs_until_retry_ = spare < wanted ? patience : 0;
        return spare < wanted ? spare / 2 : spare;
    }

    i32 size_ = 1;
    i32 smaller_jobs_ = 0;
    i32 jobs_until_retry_ = 0;
};

/// A region inside another has a team of its own, of one thread unless the host asks for more.
unsigned team_size(i32 wanted, i32 limit) {
    thread_local TeamSize team;
    return static_cast<unsigned>(omp_in_parallel() != 0 ? wanted : team.for_job(wanted, limit));
}

} // namespace

i32 most_threads(const Frame& frame) {
    return thread_limit(*frame.context);
}

i32 thread_position() {
    return own_position;
}

i32 thread_count(const Context& context, f64 nanoseconds) {
    if (!(nanoseconds >= threading_threshold_ns))
        return 1;
    const f64 repaid = std::min<f64>(2 * nanoseconds / threading_threshold_ns, max_threads);
    return std::min(static_cast<i32>(repaid), thread_limit(context));
}

void run_tasks(Context& context, i32 count, Task task, const void* closure) {
    if (count == 1) {
        task(closure, 0);
        finish_streaming();
        return;
    }
    Tasks tasks = {count, task, closure};
    const i32 limit = thread_limit(context);
    context.in_parallel = true;
    if (const kiln_executor* executor = context.options.executor)
        executor->run(executor->context, count, run_one, &tasks);
    else
        GOMP_parallel(run_share, &tasks, team_size(count, limit), 0);
    context.in_parallel = false;
}

} // namespace kiln::rt
