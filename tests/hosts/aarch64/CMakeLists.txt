# Cross builds one program with Kiln's objects, and one with its C++. KILN is the checkout.
cmake_minimum_required(VERSION 4.4)
project(Cross CXX)

include(FetchContent)
FetchContent_Declare(Kiln SOURCE_DIR ${KILN})
set(KILN_BUILD_COMPILER OFF)
FetchContent_MakeAvailable(Kiln)

# To save time, the runtime's core is one batch, and tiles that neither program links are compiled
# but not optimised.
set_target_properties(kiln_runtime PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set(tiles products/neon.cpp factorizations/neon.cpp factorizations/reference.cpp)
list(TRANSFORM tiles PREPEND ${KILN}/runtime/)
set_property(SOURCE ${tiles} TARGET_DIRECTORY kiln_runtime APPEND PROPERTY COMPILE_OPTIONS -flto)

kiln_add_library(kernels arrays.k cases.k nbody.k particles.k)
add_library(app OBJECT app.cpp)
target_link_libraries(app PRIVATE kernels)

add_executable(objects $<TARGET_OBJECTS:app>)
target_link_libraries(objects PRIVATE kernels)

add_executable(sources $<TARGET_OBJECTS:app> arrays.cpp cases.cpp nbody.cpp particles.cpp)
target_compile_features(sources PRIVATE cxx_std_20)
target_compile_options(sources PRIVATE -O2 -Wall -Wextra -Werror)
target_link_libraries(sources PRIVATE Kiln::runtime)
