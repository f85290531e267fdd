# kiln_add_library(<name> [STATIC | SHARED] <file.k | file.uir>... [CUDA | MPI] [ISA <name>...]
#                  [TARGET <triple>])
#
# Builds kernels into a library. A target that links it can include <file>.k.h, or just
# <file>.h if no other header has that name.
# Imported headers see the library's include directories and compile definitions.
# With CUDA the kernels run on a GPU, and are compiled as the project's other CUDA sources are.

cmake_policy(PUSH)
cmake_policy(VERSION 4.4)

function(_kiln_use_cuda name)
    if(NOT CMAKE_CUDA_COMPILER_LOADED)
        message(FATAL_ERROR
            "kiln_add_library(${name} CUDA) needs the CUDA language, and so the toolkit's nvcc. "
            "Name it in project(), as in project(App CXX CUDA), or call enable_language(CUDA).")
    endif()
    target_compile_features(${name} PUBLIC cuda_std_20)
    # Each shared library has its own CUDA runtime, which knows only that library's kernels, so it
    # must not launch them through another's copy of an inline function.
    set_target_properties(${name} PROPERTIES CUDA_VISIBILITY_PRESET hidden)
endfunction()

function(kiln_add_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;SHARED;CUDA;MPI" "TARGET" "ISA")
    if(NOT arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "kiln_add_library(${name}) needs at least one .k file")
    endif()
    if(arg_CUDA AND arg_ISA)
        message(FATAL_ERROR "kiln_add_library(${name} CUDA) takes no ISA, which is for the CPU. "
            "Choose GPUs with CMAKE_CUDA_ARCHITECTURES.")
    endif()
    if(arg_SHARED)
        add_library(${name} SHARED)
    elseif(arg_STATIC)
        add_library(${name} STATIC)
    else()
        add_library(${name})
    endif()

    if(arg_CUDA)
        _kiln_use_cuda(${name})
        set(flags --emit=cuda)
        set(suffix cu)
    else()
        # The user's `main` may itself come from a library, where a weak one here would win.
        set(flags --emit=obj --no-main)
        set(suffix o)
    endif()
    if(arg_MPI)
        list(APPEND flags --mpi)
    endif()
    foreach(isa IN LISTS arg_ISA)
        list(APPEND flags --isa=${isa})
    endforeach()
    if(arg_TARGET)
        list(APPEND flags --target=${arg_TARGET})
    elseif(CMAKE_CROSSCOMPILING)
        list(APPEND flags --target=${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
    endif()
    set(includes "$<FILTER:$<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>,INCLUDE,.>")
    set(defines "$<FILTER:$<TARGET_PROPERTY:${name},COMPILE_DEFINITIONS>,INCLUDE,.>")

    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.kiln")
    file(MAKE_DIRECTORY "${folder}")
    set(stems "")
    set(source_folders "")
    foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        cmake_path(GET source STEM LAST_ONLY stem)
        cmake_path(GET source PARENT_PATH source_folder)
        if(stem IN_LIST stems)
            message(FATAL_ERROR "kiln_add_library(${name}) has two files named ${stem}.k")
        endif()
        list(APPEND stems "${stem}")
        list(APPEND source_folders "${source_folder}")

        set(out "${folder}/${stem}")
        add_custom_command(
            OUTPUT "${out}.${suffix}" "${out}.k.h"
            COMMAND Kiln::kiln build "${source}" ${flags}
                -o "${out}.${suffix}" --header "${out}.k.h" -MF "${out}.d"
                "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>"
                "$<$<BOOL:${defines}>:-D$<JOIN:${defines},;-D>>"
            DEPENDS "${source}" Kiln::kiln
            DEPFILE "${out}.d"
            COMMENT "Building Kiln module ${stem}"
            COMMAND_EXPAND_LISTS VERBATIM)
        target_sources(${name} PRIVATE "${out}.${suffix}" "${out}.k.h")
        file(CONFIGURE OUTPUT "${folder}/short/${stem}.h" CONTENT [[#include "../@stem@.k.h"]] @ONLY)
    endforeach()

    # Searched last, so that particle.k hides no particle.h, and math.k no <math.h>.
    target_compile_options(${name} PUBLIC
        "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:C,CXX>:-idirafter${folder}/short>>"
        "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-idirafter\"${folder}/short\">>")

    # A generated header includes the headers that its source imports.
    foreach(include_folder IN ITEMS "${folder}" LISTS source_folders)
        target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${include_folder}>")
    endforeach()
    target_link_libraries(${name} PUBLIC Kiln::runtime)
    get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
    if(CXX IN_LIST languages)
        set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
        target_compile_features(${name} INTERFACE cxx_std_20)
    elseif(NOT arg_CUDA)
        set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
    endif()
endfunction()

cmake_policy(POP)
