# Defines cotan::cotan, the shared library, and cotan::static.
include("${CMAKE_CURRENT_LIST_DIR}/cotanTargets.cmake")
# With the C front end, it also defines cotan::tool, which cotan_diff() runs.
include("${CMAKE_CURRENT_LIST_DIR}/cotanDiff.cmake")
