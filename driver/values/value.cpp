#include "driver/values/value.h"

#include "driver/failure.h"
#include "kiln/abi/dtypes.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/Support/Alignment.h>

#include <bit>
#include <cstdlib>
#include <cstring>
#include <numeric>

namespace kiln::driver {

static_assert(std::endian::native == std::endian::little,
              "an integer is narrowed by taking its first bytes");

char* Value::allocate(std::int64_t bytes) {
    constexpr llvm::Align line(llvm::Align::Constant<64>());
    // calloc leaves the pages of a large block untouched until they are used.
    void* block = std::calloc(bytes + line.value(), 1);
    if (block == nullptr)
        throw std::bad_alloc();
    storage.emplace_back(block, std::free);
    return static_cast<char*>(block) + llvm::offsetToAlignedAddr(block, line);
}

std::vector<void*> slots_of(std::span<Value> values) {
    std::vector<void*> slots;
    for (Value& value : values) {
        if (value.arrays.empty())
            slots.push_back(&value.scalar);
        for (kiln_array& array : value.arrays)
            slots.push_back(&array);
    }
    return slots;
}

const ir::Record* record_of(const ir::Port& port) {
    const auto* record = std::get_if<ir::RecordPtr>(&port.element);
    return record != nullptr ? record->get() : nullptr;
}

std::span<const std::int64_t> extents_of(const kiln_array& array) {
    return {array.extents, array.rank};
}

std::int64_t product(std::span<const std::int64_t> extents) {
    return std::reduce(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies());
}

Extents dense_strides(const Extents& extents, std::int64_t element_size) {
    Extents strides(extents.size());
    std::exclusive_scan(extents.rbegin(), extents.rend(), strides.rbegin(), element_size,
                        std::multiplies());
    return strides;
}

kiln_array make_array(void* data, kiln_dtype dtype, const Extents& extents, const Extents& strides,
                      const std::string& label) {
    if (extents.size() > KILN_MAX_RANK)
        usage_error(label + " has more than " + std::to_string(KILN_MAX_RANK) + " axes");
    kiln_array array = {data, dtype, static_cast<std::uint16_t>(extents.size()), 0, {}, {}};
    std::ranges::copy(extents, array.extents);
    std::ranges::copy(strides, array.strides);
    return array;
}

kiln_array row_of(const kiln_array& array, std::int64_t index) {
    kiln_array row = array;
    row.data = static_cast<char*>(array.data) + index * array.strides[0];
    --row.rank;
    std::copy_n(array.extents + 1, row.rank, row.extents);
    std::copy_n(array.strides + 1, row.rank, row.strides);
    return row;
}

kiln_scalar load(const kiln_array& element) {
    const rt::DtypeInfo& info = rt::dtype_info[element.dtype];
    const int width = 8 * info.size;
    std::uint64_t bits = 0;
    std::memcpy(&bits, element.data, info.size);
    if ((element.flags & KILN_BYTE_SWAPPED) != 0)
        bits = std::byteswap(bits) >> (64 - width);

    kiln_scalar number = {element.dtype, 0, {}};
    if (element.dtype == KILN_BOOL)
        number.value.i = bits != 0 ? 1 : 0;
    else if (info.kind == 'i')
        number.value.i = llvm::SignExtend64(bits, width);
    else if (element.dtype == KILN_F16)
        number.value.f =
            llvm::APFloat(llvm::APFloat::IEEEhalf(), llvm::APInt(width, bits)).convertToDouble();
    else if (element.dtype == KILN_F32)
        number.value.f = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    else
        number.value.u = bits;
    return number;
}

void store(void* address, kiln_dtype dtype, const kiln_scalar& number) {
    if (dtype == KILN_F32) {
        const auto narrow = static_cast<float>(number.value.f);
        std::memcpy(address, &narrow, sizeof narrow);
    } else {
        std::memcpy(address, &number.value, rt::dtype_info[dtype].size);
    }
}

} // namespace kiln::driver
