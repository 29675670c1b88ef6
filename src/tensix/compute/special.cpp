#include "tilework/tensix/compute/engine.hpp"
#include "tilework/tile/card_sfpu.hpp"
#include "tilework/tile/formulas.hpp"

namespace tilework::compute {
namespace {

UnaryFormula formula_of(TwSpecial function) {
    switch (function) {
        case TW_BESSEL_I0: return UnaryFormula::I0;
        case TW_BESSEL_I1: return UnaryFormula::I1;
        case TW_INVERSE_ERF: return UnaryFormula::ERFINV;
        case TW_LOG_GAMMA: return UnaryFormula::LGAMMA;
        default: return UnaryFormula::POLYGAMMA;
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
    unary_routine(formula_of(function))(tile, kTileLanes, static_cast<float>(order), 0);
    if (engine.card) {
        const bool cuts = function == TW_BESSEL_I0 || (function == TW_POLYGAMMA && order == 0);
        CardSfpu{*engine.card}.store(cuts ? Storing::CutShort : Storing::NearestAway, tile, kTileLanes);
    }
}

}  // namespace tilework::compute
