find_package(doctest REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(kiln_unit_tests ${unit_sources})
target_link_libraries(kiln_unit_tests PRIVATE
    kiln_driver $<TARGET_NAME_IF_EXISTS:kiln_runtime> doctest::doctest nlohmann_json::nlohmann_json)
# Assertions expand to a great deal of code, which is not worth optimising.
target_compile_options(kiln_unit_tests PRIVATE -O0)
add_test(NAME unit COMMAND kiln_unit_tests)
