# Checks the kernel, embeds it, and does both again whenever it or one of its headers changes.
cmake_minimum_required(VERSION 3.20)
project(offline C)
find_package(OpenCL REQUIRED)
find_program(CLBUILD clbuild REQUIRED)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/scale_source.h)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CLBUILD} build ${CMAKE_CURRENT_SOURCE_DIR}/scale.cl -Werror --emit c -o ${embedded} -MF ${embedded}.d
  DEPENDS scale.cl
  DEPFILE ${embedded}.d
  VERBATIM)

add_executable(host host.c ${embedded})
target_include_directories(host PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(host OpenCL::OpenCL)
