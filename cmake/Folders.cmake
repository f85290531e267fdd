# How a folder of the compiler becomes a library, in a build tree that is laid out like an install.

# A generator expression keeps multi-configuration generators from adding a folder of their own.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_BINARY_DIR}/include/kiln SYMBOLIC)

add_library(kiln_includes INTERFACE)
target_include_directories(kiln_includes INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)

# Most of the time that a file takes goes to headers and templates that its neighbours use too, so
# the files of a target are compiled in batches. Two of them must not define the same local name.
# A build meets such a clash only within a batch, and `make lint`, which takes all at once, always.
function(kiln_compile_in_batches target)
    set_target_properties(${target} PROPERTIES
        UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${KILN_BATCH_SIZE})
endfunction()

# Makes the library `name` of every source file under the current folder.
function(kiln_add_folder name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC kiln_includes kiln_llvm)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:${KILN_OPTIMIZATION}>)
    kiln_compile_in_batches(${name})
    if(name STREQUAL kiln_ir)
        target_precompile_headers(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h)
    elseif(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
        target_precompile_headers(${name} REUSE_FROM kiln_ir)
    endif()
endfunction()
