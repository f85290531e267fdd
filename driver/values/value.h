// An argument or a result of a kernel, as the command line holds it.
#pragma once

#include "ir/signature.h"

#include <llvm/Support/MemoryBuffer.h>

#include <span>

namespace kiln::driver {

using Extents = std::vector<std::int64_t>;

struct Value {
    /// Used if there are no arrays.
    kiln_scalar scalar = {};
    /// One array, or one for each column of a record, in the order of ir::columns_of.
    std::vector<kiln_array> arrays;
    /// Whether the arrays are views of structs that are laid out just as the record is.
    bool is_structs = false;
    /// What the arrays point into, unless the kernel allocated them.
    std::vector<std::shared_ptr<void>> storage;
    /// The whole of the .npy file that the arrays point into, if they do.
    llvm::StringRef npy_file;

    /// Zeroed memory that lives as long as this value.
    char* allocate(std::int64_t bytes);
};

/// The arguments of `kiln_module::invoke`, which point into the values.
std::vector<void*> slots_of(std::span<Value> values);

/// Null for a port of scalars.
const ir::Record* record_of(const ir::Port& port);

std::span<const std::int64_t> extents_of(const kiln_array& array);
std::int64_t product(std::span<const std::int64_t> extents);

/// The strides of C order.
Extents dense_strides(const Extents& extents, std::int64_t element_size);

/// `label` names the array if it has too many axes.
kiln_array make_array(void* data, kiln_dtype dtype, const Extents& extents, const Extents& strides,
                      const std::string& label);

/// The view of one position along the first axis.
kiln_array row_of(const kiln_array& array, std::int64_t index);

/// The element of an array that has no axes.
kiln_scalar load(const kiln_array& element);

/// Writes a number whose kind is that of `dtype`, in native byte order.
void store(void* address, kiln_dtype dtype, const kiln_scalar& number);

} // namespace kiln::driver
