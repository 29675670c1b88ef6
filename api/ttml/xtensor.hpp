#pragma once

// The parts of xtensor that tt-train's headers bring with them.

#if __has_include(<xtensor/core/xtensor_config.hpp>)
// The program has a later one of its own.
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xarray.hpp>
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/generators/xrandom.hpp>
#include <xtensor/io/xio.hpp>
#include <xtensor/misc/xsort.hpp>
#include <xtensor/views/xview.hpp>
#else
#include <xtensor/xadapt.hpp>
#include <xtensor/xarray.hpp>
#include <xtensor/xio.hpp>
#include <xtensor/xrandom.hpp>
#include <xtensor/xsort.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>

/// From clang 19 on, two of xtensor's own specialisations match this equally.
template <class Element, class Old, std::size_t Inline>
struct xt::rebind_container<Element, xt::svector<Old, Inline>> {
    using type = xt::svector<Element, Inline>;
};
#endif
