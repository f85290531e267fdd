// Reads the structs of a C or C++ header through Clang, with their real layout.
#pragma once

#include "ir/diagnostics.h"
#include "ir/record.h"

namespace kiln::frontend {

struct HeaderOptions {
    std::vector<std::string> include_dirs;
    std::vector<std::string> defines; // NAME or NAME=VALUE
    std::string target;               // a triple; empty for the host
};

/// A struct under one name that source may call it by: its own, or that of a typedef.
struct HostStruct {
    std::string name;
    ir::RecordPtr record; // null if it cannot be a shape
    std::string obstacle; // why not, reported only if the name is used
};

struct Header {
    std::vector<HostStruct> structs;
    std::vector<std::string> dependencies; // the header and the non-system headers it includes
};

/// `spelling` is the path for the generated header to include. Clang's errors go to `diagnostics`.
Header import_header(const std::string& path, const std::string& spelling,
                     const HeaderOptions& options, ir::Diagnostics& diagnostics);

} // namespace kiln::frontend
