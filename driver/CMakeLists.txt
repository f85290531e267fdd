kiln_add_folder(kiln_driver)
target_link_libraries(kiln_driver
    PUBLIC kiln_frontend kiln_passes kiln_codegen
    PRIVATE kiln_clang CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(kiln_driver PRIVATE
    KILN_VERSION="${PROJECT_VERSION}" KILN_RUNTIME_LIBS="${kiln_runtime_libs}")

# Code that is compiled in process calls the runtime in the executable.
target_link_libraries(kiln_driver PUBLIC $<LINK_LIBRARY:WHOLE_ARCHIVE,kiln_runtime>)
target_link_options(kiln_driver INTERFACE
    LINKER:--export-dynamic-symbol=kiln_*,--export-dynamic-symbol=_ZN4kiln2rt*)

add_executable(kiln_command main.cpp)
target_link_libraries(kiln_command PRIVATE kiln_driver)
# A run path that is rewritten on install gets an empty entry, which means the current folder.
set_target_properties(kiln_command PROPERTIES
    OUTPUT_NAME kiln INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
add_executable(Kiln::kiln ALIAS kiln_command)
if(KILN_INSTALL)
    install(TARGETS kiln_command DESTINATION bin)
endif()
