#pragma once

#include "tilework/tensix/compute/configuration.hpp"
#include "tilework/tensix/compute/packer.hpp"
#include "tilework/tensix/compute/product_batch.hpp"
#include "tilework/tensix/compute/vector_unit.hpp"

namespace tilework::compute {

/// Row-major data that the unpacker was told to tilize for the math thread.
struct StagedRows {
    uint32_t cb = 0;
    uint32_t scaler_cb = 0;
    uint32_t scaler_tile = 0;
    uint32_t tiles = 0;
    uint32_t taken = 0;
    Operand::Rows shape{};
};

/// All that a compute kernel keeps between calls. It is made at the first one, so an empty kernel costs nothing.
struct Engine final : ProcessorExtension {
    explicit Engine(Processor& owner);

    static Engine& of(Processor& processor) {
        Engine& engine = in_mid_product(processor);
        engine.products.run();
        return engine;
    }
    /// Its DST may still lack the products that were put off.
    static Engine& in_mid_product(Processor& processor) {
        return processor.extension() != nullptr ? static_cast<Engine&>(*processor.extension()) : start(processor);
    }
    static Engine& start(Processor& processor);
    void settle() override { products.run(); }
    void finish() override;
    const Lane* inspect_dst(uint32_t tile) override;

    const Operand& operand(uint32_t cb) { return operands[cb]; }

    /// For the launch's log: so many products, for which tiles of one or two buffers are unpacked.
    void log_maths(uint32_t product_count, uint32_t cb, uint32_t tiles = 1, uint32_t other_cb = 0,
                   uint32_t other_tiles = 0) {
        if (processor.log() != nullptr) [[unlikely]] {
            const uint32_t other_bytes = other_tiles != 0 ? other_tiles * operand(other_cb).stored_bytes() : 0;
            processor.log_event(KernelEvent::Kind::Matrix, product_count, 0,
                                tiles * operand(cb).stored_bytes() + other_bytes);
        }
    }

    /// Calls a member of the configuration, if one is kept.
    template <auto Member, class... Args>
    void check(const Args&... args) {
        if (configuration) {
            (*configuration.*Member)(args...);
        }
    }

    Processor& processor;
    const std::optional<CardMath> card;
    Operands operands;
    Dst dst;
    Packer packer;
    std::unique_ptr<Configuration> configuration;  // null unless something listens
    uint32_t modes = 0;                            // of the last init
    StagedRows staged;
    ProductBatch products;
    std::unique_ptr<VectorUnit> vector_unit;  // null until a raw instruction needs it
};

/// Repeats one row, the first column or the first element over a tile.
void broadcast_lanes(TwBroadcast broadcast, uint32_t row, Lane* tile);

inline constexpr uint32_t kWholeTranspose = TW_TRANSPOSE_FACES | TW_TRANSPOSE_WITHIN_FACES;

/// By either part of kWholeTranspose, or both.
void transpose_in_place(uint32_t modes, Lane* tile);

}  // namespace tilework::compute

/// In a `tw_` function itself: the engine of the kernel that called it.
#define TILEWORK_ENGINE ::tilework::compute::Engine::of(TILEWORK_CALLER)
