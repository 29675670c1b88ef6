// Transfers that do not block. The argument names the mistake to make, if any.

#include <tt-metalium/distributed.hpp>
#include <tt-metalium/tt_metal.hpp>

using namespace tt::tt_metal;
using namespace tt::tt_metal::distributed;

int main(int /*argc*/, char** argv) {
    const std::string fault = argv[1];
    const auto mesh = MeshDevice::create_unit_mesh(0);
    MeshCommandQueue& queue = mesh->mesh_command_queue();
    const auto make = [&] { return MeshBuffer::create(ReplicatedBufferConfig{4096}, {.page_size = 2048}, mesh.get()); };
    const auto first = make();
    const auto second = make();

    // Vectors that simply go are no mistake, since upstream has copied them.
    for (uint32_t value = 0; value < 3; ++value) {
        const std::vector<uint32_t> passing(1000, value);
        EnqueueWriteMeshBuffer(queue, second, passing, false);
    }
    std::vector<uint32_t> source(1024, 7);
    EnqueueWriteMeshBuffer(queue, first, source, false);
    source[0] = fault == "changes" ? 8 : 7;
    std::vector<uint32_t> copy;
    if (fault == "bypasses") {
        detail::ReadFromBuffer(first->get_backing_buffer(), copy);
    }
    Finish(queue);

    ReadShard(queue, copy, first, MeshCoordinate(0, 0), false);
    if (fault == "forwards") {
        EnqueueWriteMeshBuffer(queue, second, copy, true);
    }
    if (fault != "never-waits") {
        EventSynchronize(queue.enqueue_record_event_to_host());
    }
    fmt::println("{} {}", copy.front(), copy.back());
    mesh->close();
}
