#include "tilework/tile/special.hpp"

#include <algorithm>

#include "tilework/tensix/compute/engine.hpp"
#include "tilework/tile/card_sfpu.hpp"

namespace tilework::compute {
namespace {

double special_function(TwSpecial function, int order, double x) {
    switch (function) {
        case TW_BESSEL_I0: return bessel_i(0, x);
        case TW_BESSEL_I1: return bessel_i(1, x);
        case TW_INVERSE_ERF: return inverse_erf(x);
        case TW_LOG_GAMMA: return log_gamma(x);
        default: return polygamma(order, x);
    }
}

}  // namespace

TW_CALL void tw_sfpu_special(TwSpecial function, uint32_t dst, uint32_t order) {
    Engine& engine = TILEWORK_ENGINE;
    engine.processor.count(Counter::VectorRows, kTileSide);
    Lane* tile = engine.dst.input(dst).lanes;
    if (engine.card && function == TW_INVERSE_ERF) {
        CardSfpu{*engine.card}.inverse_erf(tile, kTileLanes);
        return;
    }
    std::transform(tile, tile + kTileLanes, tile,
                   [=](Lane x) { return static_cast<Lane>(special_function(function, static_cast<int>(order), x)); });
    if (engine.card) {
        const bool cuts = function == TW_BESSEL_I0 || (function == TW_POLYGAMMA && order == 0);
        CardSfpu{*engine.card}.store(cuts ? Storing::CutShort : Storing::NearestAway, tile, kTileLanes);
    }
}

}  // namespace tilework::compute
