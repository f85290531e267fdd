cmake_minimum_required(VERSION 4.4)
project(Kiln VERSION 0.6.0 LANGUAGES C CXX
    DESCRIPTION "An ahead-of-time compiler for small, pure numeric kernels")

option(KILN_WARNINGS_AS_ERRORS "Fail the build of Kiln on a warning" OFF)
option(KILN_BUILD_COMPILER "Build `kiln`; OFF leaves the runtime, which needs no LLVM" ON)
option(KILN_BUILD_PYTHON "Build the Python package; needs nanobind and NumPy" OFF)
option(KILN_BUILD_TESTS "Build Kiln's tests" ${PROJECT_IS_TOP_LEVEL})
option(KILN_INSTALL "Add Kiln's install rules" ${PROJECT_IS_TOP_LEVEL})
set(KILN_BATCH_SIZE 20 CACHE STRING "How many files are compiled as one; 0 is a whole folder")
# -O3 only makes the build longer: the time of a compilation is Clang's.
set(KILN_OPTIMIZATION -O2 CACHE STRING "For the compiler in a Release build, and not for kernels")
set(KILN_PREBUILT "" CACHE PATH "For a wheel: a build folder to take the compiler and runtime from")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

if((KILN_BUILD_COMPILER OR KILN_BUILD_PYTHON)
        AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
    message(FATAL_ERROR
        "Kiln needs GCC 16, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
        "Set CMAKE_CXX_COMPILER in a new build folder, "
        "or build only the runtime with -DKILN_BUILD_COMPILER=OFF.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${KILN_WARNINGS_AS_ERRORS})
add_compile_options(-Wall -Wextra)

include(cmake/Folders.cmake)
if(KILN_BUILD_PYTHON)
    add_subdirectory(python)
endif()
if(KILN_PREBUILT)
    install(SCRIPT ${KILN_PREBUILT}/cmake_install.cmake)
    return()
endif()

add_subdirectory(runtime)
include(cmake/Packaging.cmake)
if(NOT KILN_BUILD_COMPILER)
    return()
endif()

include(cmake/Dependencies.cmake)
foreach(folder IN ITEMS ir frontend passes codegen driver)
    add_subdirectory(${folder})
endforeach()

if(KILN_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
