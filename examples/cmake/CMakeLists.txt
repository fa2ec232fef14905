# cmake -B build -DPROFILE_STRINGS=ON && cmake --build build
# If strprof is not installed system-wide, add -DCMAKE_PREFIX_PATH=PREFIX.

cmake_minimum_required(VERSION 3.16)
project(toy CXX)

option(PROFILE_STRINGS "Link the string profiler" OFF)
option(STRPROF_STATIC "Link it statically" OFF)

add_executable(toy main.cpp)
target_compile_features(toy PRIVATE cxx_std_17)

if(PROFILE_STRINGS)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(STRPROF REQUIRED IMPORTED_TARGET strprof)
  target_compile_definitions(toy PRIVATE STRPROF_ENABLED)
  if(STRPROF_STATIC)
    list(TRANSFORM STRPROF_STATIC_LIBRARIES REPLACE "^strprof$" "${STRPROF_LIBDIR}/libstrprof.a")
    target_include_directories(toy PRIVATE ${STRPROF_INCLUDE_DIRS})
    # With m first, the engine keeps the system's cbrt, fmod and so on, and does not get Rust's.
    target_link_libraries(toy PRIVATE m ${STRPROF_STATIC_LIBRARIES})
  else()
    target_link_libraries(toy PRIVATE PkgConfig::STRPROF)
  endif()
else()
  # The macros still need the header, and nothing else. A real engine keeps a copy of it.
  find_path(STRPROF_HEADER strprof.h HINTS ${CMAKE_CURRENT_SOURCE_DIR}/../../include)
  target_include_directories(toy PRIVATE ${STRPROF_HEADER})
endif()
