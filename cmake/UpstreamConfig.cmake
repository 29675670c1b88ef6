# Installed under each of upstream's package names.
include("${CMAKE_CURRENT_LIST_DIR}/../Tilework/TileworkConfig.cmake")
