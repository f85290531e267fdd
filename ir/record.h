// A shape: the members of a record and where they lie in memory.
#pragma once

#include "ir/scalar_type.h"

#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace kiln::ir {

struct Record;
using RecordPtr = std::shared_ptr<const Record>;
using Element = std::variant<ScalarType, RecordPtr>;

struct Member {
    std::string name;
    Element element;
    std::vector<std::int64_t> extents; // empty unless the member is an array
    std::int64_t offset = 0;
};

struct Record {
    std::string name;
    std::vector<Member> members; // without the opaque members of a host type
    std::int64_t size = 0;
    std::int64_t alignment = 1;
    std::string host_type;   // the qualified C++ name, if the shape comes from a header
    std::string host_header; // that header, as generated code includes it
};

/// A member of scalar type, reached through any nested records. The ABI passes one array for each.
struct Column {
    std::string path; // such as "at.x"
    ScalarType type = ScalarType::F64;
    std::vector<std::int64_t> extents; // the axes within one record
    std::vector<std::int64_t> strides; // their strides in the struct, in bytes
    std::int64_t offset = 0;
};

/// Gives the members the offsets that a C compiler would.
RecordPtr lay_out(std::string name, std::vector<Member> members);

std::vector<Column> columns_of(const Record& record);
std::int64_t size_of(const Element& element);
std::string name_of(const Element& element);

} // namespace kiln::ir
