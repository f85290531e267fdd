find_package(doctest REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(kiln_unit_tests ${unit_sources})
target_link_libraries(kiln_unit_tests PRIVATE
    kiln_driver doctest::doctest nlohmann_json::nlohmann_json)
# Assertions expand to a great deal of code, which is not worth optimising.
target_compile_options(kiln_unit_tests PRIVATE -O0)
target_compile_definitions(kiln_unit_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
kiln_compile_in_batches(kiln_unit_tests)
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME unit COMMAND kiln_unit_tests)

add_test(NAME golden COMMAND kiln_command test tests/golden WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME examples COMMAND kiln_command test examples WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_subdirectory(fuzz)
add_subdirectory(hosts/ranks)

# Looked for when the tests run, so that the environment may be made after configuring.
set(KILN_TEST_PYTHON ${PROJECT_BINARY_DIR}/venv/bin/python CACHE FILEPATH
    "A Python with tests/requirements.txt; without it the Python tests are left out")

# The compiler with a fault to turn on in each pass. Its own object hides those of kiln_passes.
file(GLOB_RECURSE pass_sources ${PROJECT_SOURCE_DIR}/passes/*.cpp)
add_custom_command(OUTPUT planted.cpp
    COMMAND ${KILN_TEST_PYTHON} -m random_programs.faults --write
        ${CMAKE_CURRENT_BINARY_DIR}/planted.cpp
    DEPENDS ${pass_sources} random_programs/faults.py
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(kiln_planted EXCLUDE_FROM_ALL planted.cpp ${PROJECT_SOURCE_DIR}/driver/main.cpp)
target_link_libraries(kiln_planted PRIVATE kiln_driver)
target_compile_options(kiln_planted PRIVATE -O1 -w)
set_target_properties(kiln_planted PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

file(GLOB python_tests CONFIGURE_DEPENDS test_*.py)
configure_file(${PROJECT_SOURCE_DIR}/cmake/PythonTests.cmake.in python_tests.cmake @ONLY)
set_property(DIRECTORY APPEND PROPERTY
    TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/python_tests.cmake)
