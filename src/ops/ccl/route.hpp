#pragma once

#include "tilework/card/fabric.hpp"
#include "tilework/op/op.hpp"
#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// Which chips a collective joins, and how a card is to go about it.
struct Route {
    enum class Form : uint8_t {
        Plain,
        Async,   // the caller gives the semaphores
        Of2024,  // there was no fabric then
    };

    std::optional<uint32_t> cluster_axis{};
    std::optional<uint32_t> num_links{};
    std::optional<tt::tt_fabric::Topology> topology{};
    std::optional<SubDeviceId> subdevice_id{};
    std::optional<CoreRangeSet> cores{};
    std::array<std::optional<uint32_t>, 3> tuning{};  // chunks, workers and buffers
    Form form = Form::Plain;
    size_t semaphores = 0;
    Handshake handshake{};

    auto attribute_values() const {
        return std::tie(cluster_axis, num_links, topology, subdevice_id, cores, tuning, form, semaphores, handshake);
    }
};

/// What one kind of collective asks of the fabric.
struct FabricUse {
    const char* program;
    uint64_t buffer_bytes;
    uint64_t sent_bytes;    // by each chip
    size_t semaphores = 0;  // that its async form needs
    bool chooses_its_links = false;
    bool goes_axis_by_axis = false;  // with no `cluster_axis`, and so it never turns a corner
    bool reaches_all = false;        // each chip's bytes go to every other
};

/// Throws where a card refuses the route.
CardProgram& plan_on_fabric(Planner& card, const Tensor& input, const Route& route, const FabricUse& use);

/// How many bytes of the tensor's pages go in one packet.
uint64_t packet_bytes(const Tensor& tensor);

}  // namespace tilework

#pragma GCC visibility pop
