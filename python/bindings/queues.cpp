#include "bindings.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/device/trace.hpp"

namespace tilework::python {
namespace {

namespace distributed = tt::tt_metal::distributed;
using distributed::MeshEvent;
using distributed::MeshTraceId;

uint8_t queue_or_threads(QueueToUse queue) { return queue.value_or(QueueScope::current()); }

/// Scopes must end in the reverse order of their beginning, as `with` blocks do.
struct QueueBlock {
    uint8_t queue;
    std::unique_ptr<QueueScope> scope;
};

}  // namespace

void bind_queues(nb::module_& module) {
    nb::class_<MeshTraceId>(module, "MeshTraceId", "Names a captured trace.")
        .def(nb::init<uint32_t>())
        .def("__int__", &MeshTraceId::get)
        .def("__hash__", &MeshTraceId::get)
        .def(
            "__eq__", [](MeshTraceId self, MeshTraceId other) { return self == other; }, nb::is_operator())
        .def("__repr__", [](MeshTraceId self) { return fmt::format("MeshTraceId({})", self.get()); });
    module.def(
        "begin_trace_capture",
        [](MeshDevice& device, QueueToUse queue) { return device.begin_mesh_trace(queue_or_threads(queue)); },
        "mesh_device"_a, nb::kw_only(), optional_arg("cq_id"), WithoutGil(),
        "From now on the queue records ops and does not run them. They must have run once before.");
    module.def(
        "end_trace_capture",
        [](MeshDevice& device, MeshTraceId id, QueueToUse queue) {
            device.end_mesh_trace(queue_or_threads(queue), id);
        },
        "mesh_device"_a, "trace_id"_a, nb::kw_only(), optional_arg("cq_id"), WithoutGil(), "Ends a trace's recording.");
    module.def(
        "execute_trace",
        [](MeshDevice& device, MeshTraceId id, QueueToUse queue, bool blocking) {
            device.replay_mesh_trace(queue_or_threads(queue), id, blocking);
        },
        "mesh_device"_a, "trace_id"_a, nb::kw_only(), optional_arg("cq_id"), "blocking"_a = true, WithoutGil(),
        "Runs a trace's ops on the addresses that their tensors had during the capture.");
    module.def("release_trace", &MeshDevice::release_mesh_trace, "mesh_device"_a, "trace_id"_a, WithoutGil(),
               "Forgets a trace.");
    module.def(
        "is_trace_capture_active",
        [](MeshDevice& device) {
            const auto queues = device.state().dispatcher("is_trace_capture_active");
            return queues->is_capturing(0) || queues->is_capturing(1);
        },
        "device"_a, WithoutGil(), "Whether either queue is recording a trace.");

    const nb::class_<MeshEvent> event_class(module, "MeshEvent", "A point in a command queue.");
    module.def(
        "record_event",
        [](MeshDevice& device, QueueToUse queue, const std::vector<SubDeviceId>& awaited) {
            return device.mesh_command_queue(queue_or_threads(queue)).enqueue_record_event(awaited);
        },
        "mesh_device"_a, optional_arg("cq_id"), "sub_device_ids"_a = nb::list(), WithoutGil(),
        "Marks the end of what the queue has been given.");
    module.def(
        "wait_for_event",
        [](QueueToUse queue, const MeshEvent& event) {
            event.device()->mesh_command_queue(queue_or_threads(queue)).enqueue_wait_for_event(event);
        },
        "cq_id"_a.none(), "mesh_event"_a, WithoutGil(), "Holds a queue back until the event has happened.");
    module.def(
        "event_synchronize", [](const MeshEvent& event) { distributed::EventSynchronize(event); }, "mesh_event"_a,
        WithoutGil(), "Returns once the event has happened.");

    nb::class_<QueueBlock>(module, "command_queue", "Sends the ops and transfers of a `with` block to a queue.")
        .def(nb::init<uint8_t>(), "cq_id"_a)
        .def("__enter__", [](QueueBlock& self) { self.scope = std::make_unique<QueueScope>(self.queue); })
        .def("__exit__", [](QueueBlock& self, const nb::args&) { self.scope.reset(); });
    module.def("get_current_command_queue_id_for_thread", &QueueScope::current, "The queue that ops go to.");
}

const Family kQueuesFamily(bind_queues);

}  // namespace tilework::python
