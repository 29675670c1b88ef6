// From here on, `tt`, `ttnn` and `ttml` are 2024's namespaces, in each of which `current` is today's. Today's headers
// are read before this, or after leave.hpp.

#define tt tt_2024
#define ttnn ttnn_2024
#define ttml ttml_2024
