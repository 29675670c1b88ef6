// The engine, and the calls that only move its state: inits, circular buffers, the DST handshake and packing.

#include "tilework/tensix/compute/engine.hpp"

namespace tilework::compute {

Engine& Engine::of(Processor& processor) {
    std::unique_ptr<ProcessorExtension>& extension = processor.extension();
    if (extension == nullptr) {
        extension = std::make_unique<Engine>(processor);
    }
    return static_cast<Engine&>(*extension);
}

const Lane* Engine::inspect_dst(uint32_t tile) {
    TT_FATAL(tile < dst.capacity(), "DST holds {} tiles", dst.capacity());
    return dst.tile(tile);
}

void Engine::finish() {
    packer.drain_to(0);
    dst.finish();
}

TW_CALL void tw_compute_init(uint32_t modes) {
    Engine& engine = TILEWORK_ENGINE;
    engine.modes = modes;
    if ((modes & TW_RESET_PACKER) != 0) {
        engine.packer.settings() = {};
    }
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

TW_CALL void tw_dst_acquire() { TILEWORK_ENGINE.dst.acquire(); }
TW_CALL void tw_dst_commit() { TILEWORK_ENGINE.dst.commit(); }
TW_CALL void tw_dst_wait() { TILEWORK_ENGINE.dst.wait(); }
TW_CALL void tw_dst_release() { TILEWORK_ENGINE.dst.release(); }
TW_CALL float* tw_dst(uint32_t dst) { return TILEWORK_ENGINE.dst.tile(dst); }

TW_CALL void tw_pack_tile(uint32_t dst, uint32_t cb, uint32_t page) {
    Engine& engine = TILEWORK_ENGINE;
    engine.packer.pack({cb, page}, engine.dst.tile(dst | TW_PACKERS_DST));
}

TW_CALL void tw_pack_accumulate(uint32_t enabled) { TILEWORK_ENGINE.packer.settings().accumulates = enabled != 0; }
TW_CALL void tw_pack_mask(TwReduce kept) { TILEWORK_ENGINE.packer.settings().kept = kept; }

TW_CALL void tw_pack_relu(TwRelu relu, float threshold) {
    PackerSettings& settings = TILEWORK_ENGINE.packer.settings();
    settings.relu = relu;
    settings.relu_threshold = threshold;
}

}  // namespace tilework::compute
