kiln_add_folder(kiln_driver)
target_link_libraries(kiln_driver
    PUBLIC kiln_frontend kiln_passes kiln_codegen
    PRIVATE kiln_clang CLI11::CLI11 nlohmann_json::nlohmann_json)
