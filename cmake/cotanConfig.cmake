# Defines cotan::cotan, the shared library, and cotan::static.
include("${CMAKE_CURRENT_LIST_DIR}/cotanTargets.cmake")
