kiln_add_folder(kiln_frontend)
target_link_libraries(kiln_frontend PUBLIC kiln_ir PRIVATE kiln_clang)
# Optimising GCC sees a null `this` on a dead branch in Clang's CXXRecordDecl::bases().
set_source_files_properties(import/host_records.cpp PROPERTIES
    COMPILE_OPTIONS -Wno-nonnull SKIP_PRECOMPILE_HEADERS ON)
