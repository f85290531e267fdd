kiln_add_folder(kiln_codegen)
target_link_libraries(kiln_codegen PUBLIC kiln_ir PRIVATE nlohmann_json::nlohmann_json)
