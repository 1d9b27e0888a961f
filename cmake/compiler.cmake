# Flags for everything in this project. None of them reaches a project that uses it.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-psabi -fno-math-errno
                    -fno-semantic-interposition -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these falsely, in the standard library and in SmallVector's union.
  add_compile_options(-Wno-maybe-uninitialized -Wno-restrict -Wno-array-bounds -Wno-stringop-overflow)
endif()
if(BROOK_SANITIZE)
  add_compile_options(-fsanitize=${BROOK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${BROOK_SANITIZE})
endif()

# Build time is a budget, so an optimized build spends it where a run spends its time.
function(brook_optimize target level)
  if(BROOK_SANITIZE AND level GREATER 1)
    set(level 1)
  endif()
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O${level}>)
endfunction()

# Sets `variable` to the .cc files below `folder`.
function(brook_sources variable folder)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${folder}/*.cc)
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Parsing these is most of the time that a small file takes, so they are precompiled.
set(BROOK_STANDARD_HEADERS <algorithm> <array> <atomic> <chrono> <cmath> <complex> <cstring> <functional>
    <map> <memory> <mutex> <numeric> <optional> <span> <string> <unordered_map> <unordered_set> <vector>)

# The instruction sets that vector code is not compiled for: each costs build time and adds little.
set(BROOK_INSTRUCTION_SETS
    "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
