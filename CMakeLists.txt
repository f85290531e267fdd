cmake_minimum_required(VERSION 3.25)
project(Kiln VERSION 0.1.0 LANGUAGES C CXX
    DESCRIPTION "An ahead-of-time compiler for small, pure numeric kernels")

option(KILN_WARNINGS_AS_ERRORS "Fail the build of Kiln on a warning" OFF)
option(KILN_BUILD_COMPILER "Build `kiln`; OFF leaves the runtime, which needs no LLVM" ON)
option(KILN_BUILD_TESTS "Build Kiln's tests" ${PROJECT_IS_TOP_LEVEL})
option(KILN_INSTALL "Add Kiln's install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${KILN_WARNINGS_AS_ERRORS})
add_compile_options(-Wall -Wextra)

include(cmake/Folders.cmake)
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
