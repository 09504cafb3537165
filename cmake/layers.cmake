# Gives `target` the headers under lite/<layer>, and passes them on to whatever links it. Sources
# get no other path into the tree, so an include that points the wrong way does not compile.
function(skiff_layer target layer)
  set(root ${PROJECT_BINARY_DIR}/layers/${layer})
  file(MAKE_DIRECTORY ${root}/lite)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/lite/${layer} ${root}/lite/${layer} SYMBOLIC)
  target_include_directories(${target} INTERFACE ${root})
endfunction()
