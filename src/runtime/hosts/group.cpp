#include "tilework/runtime/hosts/group.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <set>

#include "tilework/base/error.hpp"
#include "tilework/base/function_ref.hpp"
#include "tilework/runtime/hosts/combine.hpp"

namespace tilework::hosts {
namespace {

using namespace multihost;

/// Collectives are direct exchanges, and not MPI's own. That fixes the order of sums, catches buffers whose sizes
/// differ between ranks, and tells exactly which rank a wait depends on.
class Group : public DistributedContext {
public:
    explicit Group(std::shared_ptr<Channel> channel)
        : channel_(std::move(channel)),
          members_(channel_ ? channel_->members() : std::vector{0}),
          me_(channel_ ? channel_->rank() : 0),
          count_(static_cast<int>(members_.size())) {}

    Rank rank() const override { return Rank(me_); }
    Size size() const override { return Size(count_); }

    void send(Bytes buffer, Rank dest, Tag tag) const override { finish(isend(buffer, dest, tag)); }
    void ssend(Bytes buffer, Rank dest, Tag tag) const override {
        finish(channel_to("ssend", dest, tag).send(buffer, *dest, *tag, true));
    }
    void recv(Bytes buffer, Rank source, Tag tag) const override { finish(irecv(buffer, source, tag)); }
    RequestPtr isend(Bytes buffer, Rank dest, Tag tag) const override {
        return channel_to("send", dest, tag).send(buffer, *dest, *tag, false);
    }
    RequestPtr irecv(Bytes buffer, Rank source, Tag tag) const override {
        return channel_to("recv", source, tag).receive(buffer, *source, *tag);
    }
    size_t snoop_incoming_msg_size(Rank source, Tag tag) const override {
        Channel& channel = channel_to("snoop_incoming_msg_size", source, tag);
        return poll_until([&] { return channel.peek(*source, *tag); });
    }

    void barrier() const override {
        const auto nothing = [](int) { return Bytes(); };
        exchange("barrier", nothing, nothing);
    }

    void broadcast(Bytes buffer, Rank root) const override {
        require_rank("broadcast", *root);
        exchange(
            "broadcast", [&](int) { return only_if(me_ == *root, buffer); },
            [&](int from) { return only_if(from == *root, buffer); });
    }

    void gather(Bytes send_buf, Bytes recv_buf, Rank root) const override {
        require_rank("gather", *root);
        if (me_ == *root) {
            require_size("gather", "receive", recv_buf, send_buf.size() * count_);
        }
        exchange(
            "gather", [&](int to) { return only_if(to == *root, send_buf); },
            [&](int from) { return me_ == *root ? Part(share_of(recv_buf, from)) : std::nullopt; });
    }

    void scatter(Bytes send_buf, Bytes recv_buf, Rank root) const override {
        require_rank("scatter", *root);
        if (me_ == *root) {
            require_size("scatter", "send", send_buf, recv_buf.size() * count_);
        }
        exchange(
            "scatter", [&](int to) { return me_ == *root ? Part(share_of(send_buf, to)) : std::nullopt; },
            [&](int from) { return only_if(from == *root, recv_buf); });
    }

    void all_gather(Bytes send_buf, Bytes recv_buf) const override {
        require_size("all_gather", "receive", recv_buf, send_buf.size() * count_);
        exchange("all_gather", [&](int) { return send_buf; }, [&](int from) { return share_of(recv_buf, from); });
    }

    void all_to_all(Bytes send_buf, Bytes recv_buf) const override {
        TT_FATAL(send_buf.size() % count_ == 0, "all_to_all: {} bytes do not divide among {} ranks", send_buf.size(),
                 count_);
        require_size("all_to_all", "receive", recv_buf, send_buf.size());
        std::vector<std::byte> sent(send_buf.begin(), send_buf.end());  // the two may be the same
        exchange(
            "all_to_all", [&](int to) { return share_of(sent, to); },
            [&](int from) { return share_of(recv_buf, from); });
    }

    void all_reduce(Bytes send_buf, Bytes recv_buf, ReduceOp op, DType dtype) const override {
        const Combiner combiner = combiner_for("all_reduce", send_buf, op, dtype);
        require_size("all_reduce", "receive", recv_buf, send_buf.size());
        const size_t unit = combiner.element_bytes;
        const Bytes mine = share_of(recv_buf, me_, unit);
        fold("all_reduce", combiner, [&](int to) { return share_of(send_buf, to, unit); }, count_, mine);
        exchange("all_reduce", [&](int) { return mine; }, [&](int from) { return share_of(recv_buf, from, unit); });
    }

    void reduce(Bytes send_buf, Bytes recv_buf, ReduceOp op, DType dtype, Rank root) const override {
        const Combiner combiner = combiner_for("reduce", send_buf, op, dtype);
        require_rank("reduce", *root);
        if (me_ == *root) {
            require_size("reduce", "receive", recv_buf, send_buf.size());
        }
        fold(
            "reduce", combiner, [&](int to) { return only_if(to == *root, send_buf); }, me_ == *root ? count_ : 0,
            recv_buf);
    }

    void reduce_scatter(Bytes send_buf, Bytes recv_buf, ReduceOp op, DType dtype) const override {
        const Combiner combiner = combiner_for("reduce_scatter", recv_buf, op, dtype);
        require_size("reduce_scatter", "send", send_buf, recv_buf.size() * count_);
        fold("reduce_scatter", combiner, [&](int to) { return share_of(send_buf, to); }, count_, recv_buf);
    }

    void scan(Bytes send_buf, Bytes recv_buf, ReduceOp op, DType dtype) const override {
        const Combiner combiner = combiner_for("scan", send_buf, op, dtype);
        require_size("scan", "receive", recv_buf, send_buf.size());
        fold("scan", combiner, [&](int to) { return only_if(to >= me_, send_buf); }, me_ + 1, recv_buf);
    }

    ContextPtr duplicate() const override { return split(Color(0), Key(0)); }

    ContextPtr split(Color color, Key key) const override {
        TT_FATAL(*color >= SPLIT_COLOR_UNDEFINED, "split: the color is {}, but must not be negative", *color);
        struct Choice {
            Color color;
            Key key;
        };
        Choice mine{color, key};
        std::vector<Choice> choices(count_);
        all_gather(std::as_writable_bytes(std::span(&mine, 1)), std::as_writable_bytes(std::span(choices)));
        if (*color == SPLIT_COLOR_UNDEFINED) {
            return nullptr;
        }
        std::vector<int> ranks(count_);
        std::iota(ranks.begin(), ranks.end(), 0);
        std::erase_if(ranks, [&](int rank) { return choices[rank].color != color; });
        std::ranges::sort(ranks, {}, [&](int rank) { return std::pair(choices[rank].key, rank); });
        return create_sub_context(ranks);
    }

    ContextPtr create_sub_context(std::span<int> ranks) const override {
        std::set<int> listed;
        for (const int rank : ranks) {
            require_rank("create_sub_context", rank);
            TT_FATAL(listed.insert(rank).second, "create_sub_context: rank {} is listed twice", rank);
        }
        if (!listed.contains(me_)) {
            return nullptr;
        }
        // MPI would wait for ever for a member that has exited.
        const auto members = [&](int rank) { return only_if(listed.contains(rank), {}); };
        exchange("create_sub_context", members, members);
        return context_over(channel_ ? channel_->subset(ranks) : nullptr);
    }

    void translate_ranks_to_other_ctx(std::span<int> ranks, const ContextPtr& other_ctx,
                                      std::span<int> translated_ranks) const override {
        constexpr int kUndefined = -32766;  // MPI_UNDEFINED
        const auto* other = dynamic_cast<const Group*>(other_ctx.get());
        TT_FATAL(other != nullptr, "translate_ranks_to_other_ctx: the other context is not of this job");
        TT_FATAL(ranks.size() == translated_ranks.size(), "translate_ranks_to_other_ctx: {} ranks, but room for {}",
                 ranks.size(), translated_ranks.size());
        std::ranges::transform(ranks, translated_ranks.begin(), [&](int rank) {
            require_rank("translate_ranks_to_other_ctx", rank);
            const auto found = std::ranges::find(other->members_, members_[rank]);
            return found == other->members_.end() ? kUndefined : static_cast<int>(found - other->members_.begin());
        });
    }

    void abort(int error_code) const override {
        std::fflush(nullptr);
        if (channel_) {
            channel_->abort(error_code);
        }
        std::_Exit(error_code);
    }
    bool supports_fault_tolerance() const override { return false; }
    void revoke_and_shrink() override {
        TILEWORK_LACKS("revoke_and_shrink is not implemented: a job ends when one of its ranks does");
    }
    bool is_revoked() override { return false; }

private:
    /// What goes to a rank or comes from it, if anything does.
    using Part = std::optional<Bytes>;
    using Parts = FunctionRef<Part(int rank)>;

    static Part only_if(bool wanted, Bytes bytes) { return wanted ? Part(bytes) : std::nullopt; }
    static void finish(const RequestPtr& request) { static_cast<void>(request->wait()); }

    static void require_size(std::string_view op, std::string_view role, Bytes buffer, size_t bytes) {
        TT_FATAL(buffer.size() == bytes, "{}: the {} buffer has {} bytes, but must have {}", op, role, buffer.size(),
                 bytes);
    }

    static Combiner combiner_for(std::string_view name, Bytes buffer, ReduceOp op, DType dtype) {
        const Combiner combiner(op, dtype);
        TT_FATAL(buffer.size() % combiner.element_bytes == 0, "{}: {} bytes are not a whole number of {}-byte elements",
                 name, buffer.size(), combiner.element_bytes);
        return combiner;
    }

    void require_rank(std::string_view op, int rank) const {
        TT_FATAL(rank >= 0 && rank < count_, "{}: there is no rank {} in a context of size {}{}", op, rank, count_,
                 channel_ ? "" : " (the program was not started by mpirun)");
    }

    Channel& channel_to(std::string_view op, Rank peer, Tag tag) const {
        require_rank(op, *peer);
        TT_FATAL(*tag >= 0, "{}: the tag is {}, but must not be negative", op, *tag);
        TT_FATAL(channel_ != nullptr, "{}: messages need a program that was started by mpirun", op);
        return *channel_;
    }

    /// A rank's part of `whole`, when that is cut between elements as evenly as can be.
    Bytes share_of(Bytes whole, int rank, size_t element_bytes = 1) const {
        const auto start = [&](size_t part) { return whole.size() / element_bytes * part / count_ * element_bytes; };
        return whole.subspan(start(rank), start(rank + 1) - start(rank));
    }

    void exchange(std::string_view op, Parts outgoing, Parts incoming) const {
        std::vector<RequestPtr> sends;
        std::vector<std::pair<RequestPtr, size_t>> receives;
        for (int step = 1; step < count_; ++step) {
            const int from = (me_ + count_ - step) % count_;
            const int to = (me_ + step) % count_;
            if (const Part part = incoming(from)) {
                receives.emplace_back(channel_->receive(*part, from, kCollectiveTag), part->size());
            }
            if (const Part part = outgoing(to)) {
                sends.push_back(channel_->send(*part, to, kCollectiveTag, false));
            }
        }
        if (const Part source = outgoing(me_), target = incoming(me_); source && target && !source->empty()) {
            std::memmove(target->data(), source->data(), source->size());
        }
        // Sends first: a receive may throw, and only receives can be withdrawn.
        std::ranges::for_each(sends, finish);
        for (const auto& [request, expected] : receives) {
            const Status got = request->wait();
            TT_FATAL(std::cmp_equal(got.count, expected), "{}: rank {} sent {} bytes, but rank {} expects {}", op,
                     *got.source, got.count, me_, expected);
        }
    }

    /// Sends `outgoing`, and combines what comes from the first `senders` ranks into `result`, in their order.
    void fold(std::string_view op, const Combiner& combiner, Parts outgoing, int senders, Bytes result) const {
        std::vector<std::byte> received(result.size() * senders);
        const auto from = [&](int rank) { return Bytes(received).subspan(rank * result.size(), result.size()); };
        exchange(op, outgoing, [&](int rank) { return rank < senders ? Part(from(rank)) : std::nullopt; });
        if (senders > 0) {
            std::ranges::copy(from(0), result.begin());
        }
        for (int rank = 1; rank < senders; ++rank) {
            combiner.fold(result, from(rank));
        }
    }

    std::shared_ptr<Channel> channel_;
    std::vector<int> members_;
    int me_;
    int count_;
};

}  // namespace

multihost::ContextPtr context_over(std::shared_ptr<Channel> channel) {
    return std::make_shared<Group>(std::move(channel));
}

}  // namespace tilework::hosts
