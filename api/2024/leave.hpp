// Undoes enter.hpp.

#undef tt
#undef ttnn
#undef ttml
