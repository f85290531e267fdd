// The compiler as a library: one source file in, text out.
#pragma once

#include "codegen/entry_points.h"
#include "ir/diagnostics.h"
#include "ir/signature.h"
#include "ir/target.h"
#include "ir/value.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kiln::driver {

struct SourceOptions {
    std::vector<std::string> include_dirs;
    std::vector<std::string> defines; // NAME or NAME=VALUE, for imported headers
    std::string target;               // a triple; empty for the host
};

/// Which code to generate. Leaving out what will not run saves compile time.
struct CodeOptions {
    std::vector<ir::Isa> isas; // not empty; the reference path is built for the first
    std::vector<ir::Layout> layouts = {ir::Layout::Columns, ir::Layout::Structs};
    bool fast = true;
    bool reference = true;
    bool distributed = false; // also bodies for several ranks
    /// Is told of each kernel that cannot be distributed, and why.
    std::function<void(const std::string&)> warn = [](const std::string&) {};
    /// Keeps only this position in the interface's kernels, which becomes the module's kernel 0,
    /// without a plan.
    std::optional<std::size_t> only_kernel;
    /// With None the top-level statements are left out, unless `only_kernel` names them.
    codegen::MainFunction main = codegen::MainFunction::None;
};

CodeOptions cuda_options();

/// Any exception from here is a bug in Kiln.
class Compilation {
public:
    /// Reads and checks the file and its imports.
    Compilation(const std::string& path, const SourceOptions& options);
    ~Compilation();

    const ir::Diagnostics& diagnostics() const;

    /// Every file that was read, the source first.
    const std::vector<std::string>& dependencies() const;

    // The rest requires that diagnostics().failed() is false.

    /// The top-level statements, if there are any, are the last kernel.
    const ir::ModuleInterface& interface() const;

    /// Null unless the source is a .uir file. Then it holds, for each parameter of its one kernel,
    /// the elements of its `data=`, or none for zeros.
    const std::vector<ir::Values>* slot_data() const;

    std::string cpp(const CodeOptions& options) const;
    /// The same for Kiln to link by itself: several files, if that makes it quicker to compile.
    std::vector<std::string> cpp_parts(const CodeOptions& options) const;
    /// The one that the module from those options holds.
    std::string manifest(const CodeOptions& options) const;
    std::string explain_text(const ir::Isa& isa, bool distributed = false) const;
    std::string explain_json(const ir::Isa& isa, bool distributed = false) const;

    /// `stage` is one of dump_stages().
    std::string dump(std::string_view stage, const ir::Isa& isa) const;

    /// "parse", "lower", then the passes in order.
    static std::vector<std::string> dump_stages();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace kiln::driver
