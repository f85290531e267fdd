option(KILN_LIBFUZZER "Link the fuzzer with libFuzzer; `make fuzz` has the flags for that" OFF)

add_executable(kiln_fuzzer fuzzer.cpp mutator.cpp targets.cpp)
target_link_libraries(kiln_fuzzer PRIVATE kiln_driver)
kiln_compile_in_batches(kiln_fuzzer)
if(KILN_LIBFUZZER)
    target_link_options(kiln_fuzzer PRIVATE -fsanitize=fuzzer)
else()
    target_sources(kiln_fuzzer PRIVATE replay.cpp)
    target_compile_options(kiln_fuzzer PRIVATE -O0) # the time goes to the compiler, not to this
endif()
