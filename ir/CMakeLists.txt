kiln_add_folder(kiln_ir)
