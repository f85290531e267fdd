// The commands of `kiln`: what each is given, and the function that carries it out.
#pragma once

#include "driver/compilation.h"
#include "driver/failure.h"

namespace kiln::driver {

struct CallOptions {
    std::string file;
    SourceOptions source;
    std::optional<std::string> kernel;
    std::vector<std::string> arguments; // NAME=VALUE
};

struct RunCommand : CallOptions {
    std::string output_folder;
};

struct BenchCommand : CallOptions {
    double seconds = 0.5; // for each path
    bool json = false;
};

enum class Emit : std::uint8_t { Cpp, Llvm, Asm, Obj, Static, Shared, Exe, Header, Manifest, Cuda };

struct BuildCommand {
    std::string file;
    SourceOptions source;
    Emit emit = Emit::Obj;
    std::string output;
    std::string header;
    bool write_depfile = false;
    std::string depfile;
    bool depfile_for_make = false;
    std::vector<std::string> isas;
    bool no_main = false;
    bool mpi = false;
};

struct CheckCommand {
    std::vector<std::string> files;
    SourceOptions source;
    bool json = false;
};

struct ExplainCommand {
    std::string file;
    SourceOptions source;
    std::string isa;
    bool json = false;
    bool mpi = false;
};

struct DumpCommand {
    std::string file;
    SourceOptions source;
    std::string isa;
    std::string after = "parse";
};

struct TestCommand {
    std::vector<std::string> paths;
    SourceOptions source;
    bool update = false;
};

struct FmtCommand {
    std::vector<std::string> files;
    bool check = false;
};

struct LspCommand {
    SourceOptions source;
};

struct ConfigCommand {
    bool cflags = false;
    bool libs = false;
    bool nvcc = false;
    bool makefile = false;
    bool cmakedir = false;
};

/// Each returns if it succeeds, and throws Failure if not.
void execute(const RunCommand& command);
void execute(const BuildCommand& command);
void execute(const CheckCommand& command);
void execute(const ExplainCommand& command);
void execute(const DumpCommand& command);
void execute(const TestCommand& command);
void execute(const BenchCommand& command);
void execute(const FmtCommand& command);
void execute(const LspCommand& command);
void execute(const ConfigCommand& command);

} // namespace kiln::driver
