// The engine, and the calls that only move its state: inits, circular buffers, the DST handshake and packing.

#include "tilework/tensix/compute/engine.hpp"

namespace tilework::compute {

namespace {

std::optional<CardMath> card_math_of(Processor& processor) {
    const ComputeSettings& asked = processor.kernel().source.compute;
    return card_math({phases_of(static_cast<tt::tt_metal::MathFidelity>(asked.math_fidelity)), asked.fp32_dest_acc_en,
                      processor.core().chip().spec().arch != tt::ARCH::BLACKHOLE, asked.bfp8_pack_precise});
}

}  // namespace

Engine::Engine(Processor& owner)
    : processor(owner),
      card(card_math_of(owner)),
      operands(owner, card ? &*card : nullptr),
      dst(owner),
      packer(owner, operands) {
    if (owner.listener() != nullptr) {
        configuration = std::make_unique<Configuration>(owner);
    }
}

Engine& Engine::start(Processor& processor) {
    processor.extension() = std::make_unique<Engine>(processor);
    return static_cast<Engine&>(*processor.extension());
}

const Lane* Engine::inspect_dst(uint32_t tile) {
    TT_FATAL(tile < dst.capacity(), "DST holds {} tiles", dst.capacity());
    products.run();
    return dst.accumulator(tile, DstUser::Observer).lanes;
}

void Engine::finish() {
    packer.drain_to(0);
    dst.finish();
}

TW_CALL void tw_compute_init(const char* call, uint32_t modes, TwOperations unpacker, TwOperations math) {
    Engine& engine = TILEWORK_ENGINE;
    engine.check<&Configuration::init>(call, modes, unpacker, math);
    if ((modes & TW_KEEP_MODES) == 0) {
        engine.modes = modes;
    }
    if ((modes & TW_RESET_PACKER) != 0) {
        engine.packer.settings() = {};
    }
}

TW_CALL void tw_start_up(const char* call, uint32_t src_a, uint32_t src_b, uint32_t out, TwCertainty certainty) {
    TILEWORK_ENGINE.check<&Configuration::start_up>(call, src_a, src_b, out, certainty);
}

TW_CALL void tw_set_format(const char* call, TwPort port, uint32_t old_cb, uint32_t cb, TwCertainty certainty) {
    TILEWORK_ENGINE.check<&Configuration::set_format>(call, port, old_cb, cb, certainty);
}

TW_CALL void tw_pack_init(const char* call, TwOperations operations, TwCertainty certainty) {
    TILEWORK_ENGINE.check<&Configuration::init_packer>(call, operations, certainty);
}

TW_CALL void tw_sfpu_init(const char* call, uint32_t loaded, uint32_t spoiled) {
    TILEWORK_ENGINE.check<&Configuration::load_constants>(call, loaded, spoiled);
}

TW_CALL void tw_sfpu_needs(const char* call, const char* init, uint32_t any_of) {
    TILEWORK_ENGINE.check<&Configuration::expect_constants>(call, init, any_of);
}

TW_CALL void tw_compute_reserve_back(uint32_t cb, uint32_t pages) { TILEWORK_ENGINE.packer.reserve_back(cb, pages); }
TW_CALL void tw_compute_push_back(uint32_t cb, uint32_t pages) { TILEWORK_ENGINE.packer.push_back(cb, pages); }
TW_CALL void tw_compute_wait_front(uint32_t cb, uint32_t pages) { TILEWORK_ENGINE.packer.wait_front(cb, pages); }

TW_CALL void tw_compute_pop_front(uint32_t cb, uint32_t pages) {
    Engine& engine = TILEWORK_ENGINE;
    engine.processor.pop_front(cb, pages);
    engine.packer.catch_up();
}

TW_CALL uint32_t tw_tile_address(uint32_t cb, uint32_t tile) {
    Processor& processor = TILEWORK_CALLER;
    processor.cb(cb);  // fails unless it exists
    const TwCbCursors& cursors = processor.visible().cbs[cb];
    return (cursors.fifo_rd_ptr + tile * cursors.fifo_page_size) << processor.cursor_shift();
}

TW_CALL void tw_compute_sync() { TILEWORK_ENGINE; }

TW_CALL void tw_dst_acquire() { TILEWORK_ENGINE.dst.acquire(); }
TW_CALL void tw_dst_commit() { TILEWORK_ENGINE.dst.commit(); }
TW_CALL void tw_dst_wait() { TILEWORK_ENGINE.dst.wait(); }
TW_CALL void tw_dst_release() { TILEWORK_ENGINE.dst.release(); }
TW_CALL float* tw_dst(uint32_t dst) { return TILEWORK_ENGINE.dst.accumulator(dst).lanes; }
TW_CALL const float* tw_inspect_dst(uint32_t dst) {
    return TILEWORK_ENGINE.dst.accumulator(dst, DstUser::Observer).lanes;
}

TW_CALL void tw_pack_tile(const char* call, uint32_t dst, uint32_t cb, uint32_t page) {
    Engine& engine = TILEWORK_ENGINE;
    if (engine.configuration) {
        engine.configuration->expect_pack(call, engine.operand(cb));
    }
    engine.packer.pack({cb, page}, engine.dst.input(dst | TW_PACKERS_DST).view());
}

TW_CALL void tw_pack_accumulate(uint32_t enabled) { TILEWORK_ENGINE.packer.settings().accumulates = enabled != 0; }
TW_CALL void tw_pack_mask(TwReduce kept) { TILEWORK_ENGINE.packer.settings().kept = kept; }

TW_CALL void tw_pack_relu(TwRelu relu, float threshold) {
    PackerSettings& settings = TILEWORK_ENGINE.packer.settings();
    settings.relu = relu;
    settings.relu_threshold = threshold;
}

}  // namespace tilework::compute
