#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "tilework/queue/listener.hpp"
#include "tilework/tensix/fabric_abi.h"
#include "tilework/tensix/program_spec.hpp"

#pragma GCC visibility push(default)

namespace tilework {

class Processor;

/// Stands for the place where some never-written bytes came from. Zero means written.
using Origin = uint32_t;

/// An address in a DRAM bank, or in the L1 of the core that is that bank.
struct NocPlace {
    bool in_dram;
    uint32_t bank;
    uint64_t address;

    bool operator==(const NocPlace&) const = default;
};

struct NocRoute {
    explicit NocRoute(uint32_t bits)
        : noc(bits & 1),
          channel(bits >> TW_CHANNEL_SHIFT & 15),
          transaction(bits >> TW_TRANSACTION_SHIFT & 15),
          is_posted((bits & TW_POSTED) != 0),
          is_semaphore((bits & TW_SEMAPHORE) != 0),
          is_one_transaction((bits & TW_ONE_TRANSACTION) != 0),
          is_linked((bits & TW_LINKED) != 0),
          is_one_packet((bits & TW_ONE_PACKET) != 0),
          has_bad_transaction((bits & TW_BAD_TRANSACTION) != 0) {}

    uint32_t noc;
    uint32_t channel;
    uint32_t transaction;
    bool is_posted;
    bool is_semaphore;
    bool is_one_transaction;
    bool is_linked;
    bool is_one_packet;
    bool has_bad_transaction;
};

struct Transfer {
    enum class Kind : uint8_t { Read, Write, Word, Increment };

    Kind kind;
    NocRoute route;
    uint32_t local;  // in the processor's own L1, for the first two kinds
    uint32_t bytes;
    std::span<const NocPlace> remote{};   // empty if the coordinates are no node's
    std::optional<uint32_t> announced{};  // by a multicast, of destinations
    uint32_t value = 0;                   // that is written or added, for the last two kinds
    uint64_t noc_address = 0;
    bool wraps = false;  // a multicast that is meant to go round the chip's edge
};

/// What a part of a packet does on one of its chips.
struct Delivery {
    uint32_t channel;
    const MeshDevice* mesh;
    uint32_t chip;  // its place in that mesh
    NocPlace place;
    TwPartKind kind;
    uint32_t source;  // of a write, in the sender's L1
    uint32_t bytes;
    uint32_t amount;
};

struct GeneratedPage {
    NocPlace place;
    uint32_t base;
    uint32_t index;
    uint32_t stride;
};

/// The arguments of `tw_check_access`.
struct PointerAccess {
    TwRun* run;
    uint64_t address;
    uint64_t pointer;
    uint32_t bytes;
    uint32_t flags;
    Origin stored;
};

/// A wait is told of when it is over.
enum class CbStep : uint8_t { Reserved, Waited, Pushes, Pops };

/// The L1 bytes of one tile of a circular buffer: a single run, or `rows` of them if the data is row-major.
struct TileBytes {
    uint32_t cb;
    uint64_t address;
    uint32_t row_bytes;
    uint32_t rows = 1;
    uint64_t stride = 0;
};

/// A mistake in driving the compute engine, which Tilework may survive but a card would not.
struct EngineMisuse {
    enum class Kind : uint8_t { DstProtocol, StaleFormat };

    Kind kind;
    const void* site;  // the return address of the call at fault
    std::string message;
    std::string fix;
    const void* earlier_site = nullptr;
    std::string earlier_message{};
};

/// Observes what the kernels of one launch do, just before they do it, and on one thread.
class LaunchListener {
public:
    virtual ~LaunchListener() = default;

    /// Unless it is zero, the order in which kernels run and transfers land is drawn from this.
    virtual uint64_t schedule_seed() const { return 0; }
    virtual void resumes() {}
    /// The launch has finished, stalled or failed.
    virtual void stops(bool /*finished*/) {}
    virtual void deadlocks(std::span<const Processor* const> /*processors*/) {}

    virtual void starts(Processor& /*processor*/, const std::shared_ptr<const KernelImage>& /*image*/) {}
    virtual void pauses(Processor& /*processor*/) {}
    virtual void steps_cb(Processor& /*processor*/, CbStep /*step*/, uint32_t /*cb*/, uint32_t /*pages*/) {}
    virtual void generates(Processor& /*processor*/, const GeneratedPage& /*page*/) {}
    virtual void transfers(Processor& /*processor*/, const Transfer& /*transfer*/) {}
    virtual void passes_barrier(Processor& /*processor*/, TwBarrier /*barrier*/, uint32_t /*route*/) {}
    /// Both before a wait for a word, as one for at least zero, and after it.
    virtual void watches_word(Processor& /*processor*/, uint64_t /*address*/, uint32_t /*value*/, bool /*at_least*/) {}
    virtual void passes_mail(Processor& /*processor*/, bool /*sends*/) {}

    virtual void steps_channel(Processor& /*processor*/, uint32_t /*channel*/, TwChannelStep /*step*/) {}
    virtual void sends_to_router(Processor& /*processor*/, uint32_t /*from*/, uint32_t /*bytes*/, NocRoute /*route*/) {}
    virtual void fills_slot(Processor& /*processor*/, uint32_t /*channel*/) {}
    virtual void delivers(Processor& /*processor*/, const Delivery& /*delivery*/) {}

    virtual Origin accesses(Processor& /*processor*/, const PointerAccess& /*access*/) { return 0; }
    virtual bool walks(Processor& /*processor*/, const PointerAccess& /*access*/) { return true; }
    virtual void copies(Processor& /*processor*/, uint64_t /*to*/, uint64_t /*from*/, uint64_t /*bytes*/) {}
    virtual void decides_by(Processor& /*processor*/, Origin /*origin*/, TwDecision /*decision*/) {}

    // In the masks, each of a tile's bytes, row after row, has a byte that is not zero if it was never written.
    /// The unpacker reads a tile or, to accumulate, the packer. The mask is filled only if the result is not zero.
    virtual Origin reads_tile(Processor& processor, const TileBytes& tile, bool by_packer, std::span<uint8_t> mask) = 0;
    /// The mask is read only if `origin` is not zero.
    virtual void packs_tile(Processor& processor, const TileBytes& tile, Origin origin,
                            std::span<const uint8_t> mask) = 0;
    /// The current call uses a tile of DST that nothing has written since it was acquired.
    virtual Origin uses_clear_dst(Processor& processor, uint32_t tile) = 0;
    virtual void misuses_engine(Processor& processor, const EngineMisuse& misuse) = 0;
};

/// One chip's part of a launch.
struct LaunchPlan {
    MeshDevice& device;
    uint32_t chip;
    const ProgramSpec& program;
    std::span<const uint32_t> cb_addresses;
};

/// A listener that also follows users' kernels.
class KernelListener : public Listener {
public:
    /// The result, unless it is null, observes that launch, which then runs on one thread.
    virtual std::unique_ptr<LaunchListener> launch_started(std::span<const LaunchPlan> plans) = 0;
};

}  // namespace tilework

#pragma GCC visibility pop
