# The ROS wheels export include folders of the machine that built them, and CMake refuses a
# target that names a missing folder. Give this file as CMAKE_PROJECT_INCLUDE.

function(bfm_drop_missing_includes)
  get_directory_property(targets IMPORTED_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    if(folders)
      list(FILTER folders EXCLUDE REGEX "^/opt/python/")
      set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${folders}")
    endif()
  endforeach()
endfunction()

cmake_language(DEFER CALL bfm_drop_missing_includes)

# The wheels have no rclcpp, so nothing could use the C++ bindings, which are most of the build.
function(bfm_skip_cpp_generators)
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
  set(AMENT_EXTENSIONS_rosidl_generate_idl_interfaces
    "${AMENT_EXTENSIONS_rosidl_generate_idl_interfaces}" PARENT_SCOPE)
endfunction()

# rosidl sets this variable just before it runs the generators.
variable_watch(rosidl_generate_interfaces_ABS_IDL_FILES bfm_skip_cpp_generators)
