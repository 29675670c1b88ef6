#include <nanobind/operators.h>

#include "bindings.hpp"
#include "tilework/runtime/hosts/job.hpp"

namespace tilework::python {
namespace {

using multihost::DistributedContext;
using multihost::Rank;
using SubcontextId = ttsl::StrongType<int, struct SubcontextIdTag>;

template <class Number>
void bind_host_number(nb::module_& module, const char* name, const char* doc) {
    const auto value = [](Number number) { return *number; };
    nb::class_<Number>(module, name, doc)
        .def(nb::init<int>())
        .def("__int__", value)
        .def("__index__", value)
        .def("__hash__", value)
        .def("__str__", [](Number number) { return std::to_string(*number); })
        .def("__repr__", [name](Number number) { return fmt::format("{}({})", name, *number); })
        .def(nb::self == Number(), nb::sig("def __eq__(self, other: object, /) -> bool"))
        .def(nb::self < Number())
        .def(nb::self <= Number());
}

const DistributedContext& world_of_ranks() { return *DistributedContext::get_current_world(); }

const std::vector<int>& ranks_of_subcontext(int id) {
    const auto& parts = hosts::job().parts;
    TT_FATAL(id >= 0 && std::cmp_less(id, parts.size()), "there is no sub-context {}: the job has {}", id,
             parts.size());
    return parts[id];
}

void bind_subcontexts(nb::module_& module) {
    module.def(
        "distributed_context_world_rank", [] { return hosts::job().everyone->rank(); }, WithoutGil(),
        "This process's rank in the whole job, whatever its sub-context.");
    module.def(
        "distributed_context_world_size", [] { return hosts::job().everyone->size(); }, WithoutGil(),
        "The number of ranks in the whole job.");
    module.def(
        "distributed_context_subcontext_id", [] { return hosts::job().own_part; }, WithoutGil(),
        "The value of TT_RUN_SUBCONTEXT_ID, which divides a job into sub-contexts, or None.");
    module.def(
        "distributed_context_subcontext_count", [] { return hosts::job().parts.size(); }, WithoutGil(),
        "The number of sub-contexts: 1 if the job is not divided.");
    module.def(
        "distributed_context_subcontext_sizes",
        [] {
            std::vector<size_t> sizes;
            std::ranges::transform(hosts::job().parts, std::back_inserter(sizes), std::ranges::size);
            return sizes;
        },
        WithoutGil(), "The number of ranks in each sub-context.");
    module.def(
        "distributed_context_subcontext_size",
        [](int id) { return multihost::Size(static_cast<int>(ranks_of_subcontext(id).size())); }, "subcontext_id"_a,
        WithoutGil(), "The number of ranks in one sub-context.");
    module.def(
        "distributed_context_local_to_world_rank",
        [](int id, int rank) {
            const std::vector<int>& ranks = ranks_of_subcontext(id);
            TT_FATAL(rank >= 0 && std::cmp_less(rank, ranks.size()),
                     "there is no rank {} in sub-context {}, of size {}", rank, id, ranks.size());
            return Rank(ranks[rank]);
        },
        "subcontext_id"_a, "local_rank"_a, WithoutGil(), "The rank in the whole job of a sub-context's rank.");
}

void bind_hosts(nb::module_& module) {
    bind_host_number<Rank>(module, "Rank", "A process's place among those that mpirun started.");
    bind_host_number<multihost::Size>(module, "Size", "A number of ranks.");
    bind_host_number<SubcontextId>(module, "SubcontextId", "One of the parts into which a job is divided.");

    module.def(
        "init_distributed_context", [] { DistributedContext::create(0, nullptr); }, WithoutGil(),
        "Joins the processes that mpirun or srun started. Otherwise there is one rank.");
    module.def("distributed_context_is_initialized", &DistributedContext::is_initialized, WithoutGil(),
               "Whether this process has joined the others.");
    module.def(
        "using_distributed_env", [] { return *world_of_ranks().size() > 1; }, WithoutGil(),
        "Whether there is more than one rank.");
    module.def(
        "distributed_context_get_rank", [] { return world_of_ranks().rank(); }, WithoutGil(), "This process's rank.");
    module.def(
        "distributed_context_get_size", [] { return world_of_ranks().size(); }, WithoutGil(), "The number of ranks.");
    module.def(
        "distributed_context_barrier", [] { world_of_ranks().barrier(); }, WithoutGil(),
        "Waits until every rank has called it.");
    module.def(
        "distributed_context_allgather_int",
        [](int value) {
            std::vector<int> all(*world_of_ranks().size());
            world_of_ranks().all_gather(std::as_writable_bytes(std::span(&value, 1)),
                                        std::as_writable_bytes(std::span(all)));
            return all;
        },
        "value"_a, WithoutGil(), "Every rank's value, in the order of the ranks.");
    module.def(
        "distributed_context_send_bytes",
        [](const nb::bytes& data, int dest, int tag) {
            // Sending only reads.
            const std::span bytes(static_cast<std::byte*>(const_cast<void*>(data.data())), data.size());
            const Unlocked others_run;
            world_of_ranks().send(bytes, Rank(dest), multihost::Tag(tag));
        },
        "data"_a, "dest"_a, "tag"_a = 0, "Sends bytes to a rank, and may wait until that receives them.");
    module.def(
        "distributed_context_recv_bytes",
        [](size_t size, int source, int tag) {
            std::vector<std::byte> bytes(size);
            {
                const Unlocked others_run;
                world_of_ranks().recv(bytes, Rank(source), multihost::Tag(tag));
            }
            return nb::bytes(bytes.data(), bytes.size());
        },
        "size"_a, "source"_a, "tag"_a = 0, "Waits for a message from a rank. A shorter one is filled up with zeros.");
    bind_subcontexts(module);
}

const Family kHostsFamily(bind_hosts);

}  // namespace
}  // namespace tilework::python
