#include "tests/fuzz/targets.h"

#include "codegen/header.h"
#include "driver/commands/common.h"
#include "driver/failure.h"
#include "driver/toolchain/jit.h"
#include "driver/toolchain/target.h"
#include "driver/values/json.h"
#include "driver/values/npy.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/xxhash.h>

#include <fstream>

namespace kiln::fuzz {
namespace {

using namespace driver;
using llvm::StringRef;

std::string saved(const std::string& path, StringRef content) {
    std::ofstream(path, std::ios::binary) << content.str();
    return path;
}

void require(bool condition, const std::string& fault) {
    if (!condition)
        throw std::logic_error(fault);
}

/// Compiling every form would leave time for few inputs, so each input picks one.
void generate_code(const Compilation& compilation, std::uint64_t choice) {
    const auto pick = [&](std::uint64_t count) {
        return std::exchange(choice, choice / count) % count;
    };
    const ir::Isa isa = ir::instruction_sets.at(pick(ir::instruction_sets.size()));
    const CodeOptions code = {.isas = {isa},
                              .layouts = {pick(2) == 0 ? ir::Layout::Columns : ir::Layout::Structs},
                              .reference = pick(3) == 0,
                              .distributed = pick(4) == 0,
                              .only_kernel = std::nullopt,
                              .main = codegen::MainFunction::Weak};
    switch (pick(8)) {
    case 0: compilation.explain_text(isa, code.distributed); break;
    case 1: compilation.dump("parse", isa); [[fallthrough]];
    case 2: compilation.cpp(cuda_options()); break;
    default: compilation.cpp(code);
    }
    codegen::print_header(compilation.interface());
}

bool compile(const std::string& name, StringRef source) {
    const Compilation compilation(saved(name, source), {});
    if (compilation.diagnostics().failed()) {
        require(llvm::json::isUTF8(render(compilation.diagnostics())), "an error is not UTF-8");
        return false;
    }
    generate_code(compilation, llvm::xxh3_64bits(source));
    return true;
}

/// Kernels with one parameter of each kind. A call shows that the guards accept an argument.
class Callees {
public:
    /// Whether any of them takes what `read` makes for its parameter.
    bool accept(llvm::function_ref<Value(const ir::KernelInterface&)> read) const {
        bool is_accepted = false;
        for (const auto [position, kernel] : llvm::enumerate(compilation_.interface().kernels)) {
            try {
                std::vector<Value> values = {read(kernel), Value()};
                kiln_call call = {};
                if (module_->invoke(static_cast<int>(position), slots_of(values).data(), &call) ==
                    KILN_OK) {
                    check_round_trips(values.front(), kernel);
                    is_accepted = true;
                }
            } catch (const Failure& refusal) {
                require(*refusal.what() != '\0', "a refusal has no message");
            }
        }
        return is_accepted;
    }

    static const ir::Port& port_of(const ir::KernelInterface& kernel) {
        return kernel.instances.front().parameters.front();
    }

private:
    static std::string json_of(const Value& value, const ir::KernelInterface& kernel) {
        std::string text;
        append_json(text, value, port_of(kernel));
        return text;
    }

    /// An array without elements can have billions of empty rows.
    static bool is_printable(const kiln_array& array) {
        return std::ranges::all_of(extents_of(array), [](std::int64_t n) { return n > 0; });
    }

    static void check_round_trips(const Value& value, const ir::KernelInterface& kernel) try {
        if (!std::ranges::all_of(value.arrays, is_printable))
            return;
        Outputs outputs;
        write_npy(outputs, "written.npy", value, port_of(kernel));
        outputs.commit();
        require(json_of(read_npy("written.npy", port_of(kernel)), kernel) == json_of(value, kernel),
                "a value does not survive a .npy file");
    } catch (const Failure& refusal) {
        require(false, std::string("Kiln refuses what it wrote: ") + refusal.what());
    }

    static constexpr StringRef source = R"(
        shape(At) { x: f32, y: i16[2] }
        shape(Pt) { mass: f64, at: At }
        kernel scalar(x: f64) -> f64 { return x }
        kernel numbers<T: u8 | i64 | f64>(x: T[...]) -> T { return sum(x) }
        kernel matrix(x: mut f32[m, n]) -> f32 { x += 1.0  return sum(x) }
        kernel records(pts: Pt[n]) -> f64 { return sum(pts.mass) + f64(sum(pts.at.y)) }
    )";
    Compilation compilation_{saved("callees.k", source), {}};
    LoadedModule module_{
        compilation_.cpp_parts({.isas = {host_isa()}, .only_kernel = std::nullopt})};
};

const Callees& callees() {
    static const Callees instance;
    return instance;
}

/// An input that is only the text of a header gets a length that fits it, and data.
std::string npy_file(StringRef input) {
    if (!input.starts_with("{"))
        return input.str();
    std::string file("\x93NUMPY\1\0", 8);
    file += {static_cast<char>(input.size()), static_cast<char>(input.size() >> 8U)};
    file += input;
    for (int byte = 0; byte < 1000; ++byte)
        file += static_cast<char>(byte * 7);
    return file;
}

bool read_as_npy(StringRef input) {
    const std::string path = saved("input.npy", npy_file(input));
    return callees().accept([&](const ir::KernelInterface& kernel) {
        return read_npy(path, Callees::port_of(kernel));
    });
}

bool read_as_json(StringRef input) {
    return callees().accept(
        [&](const ir::KernelInterface& kernel) { return read_json(input, "input", kernel, 0); });
}

} // namespace

Target target_named(StringRef name) {
    return llvm::StringSwitch<Target>(name)
        .Case("k", [](StringRef input) { return compile("input.k", input); })
        .Case("uir", [](StringRef input) { return compile("input.uir", input); })
        .Case("npy", read_as_npy)
        .Case("json", read_as_json)
        .DefaultUnreachable("no such target");
}

} // namespace kiln::fuzz
