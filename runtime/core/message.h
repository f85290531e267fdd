// Builds the text of an error or a reason in a fixed buffer.
#pragma once

#include "kiln/abi/frame.h"

#include <span>
#include <string_view>

namespace kiln::rt {

/// In UTF-8.
inline bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

/// Text that does not fit is cut between two characters.
class Message {
public:
    explicit Message(char (&buffer)[KILN_MESSAGE_SIZE]) : text_(buffer) { clear(); }

    void clear() {
        size_ = 0;
        text_[0] = '\0';
    }
    bool empty() const { return size_ == 0; }
    const char* c_str() const { return text_; }

    Message& operator<<(std::string_view text);
    Message& operator<<(i64 number);
    Message& operator<<(i32 number) { return *this << i64{number}; }
    Message& operator<<(kiln_dtype dtype);
    Message& operator<<(kiln_isa isa);
    Message& operator<<(const kiln_scalar& scalar);
    /// Such as "[2, 3]".
    Message& operator<<(std::span<const i64> shape);

private:
    char* text_;
    std::size_t size_ = 0;
};

} // namespace kiln::rt
