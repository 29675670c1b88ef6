#include "tilework/op/card_program.hpp"

namespace tilework {

CardProgram& CardProgram::buffer(uint64_t bytes, const CoreRangeSet& on) {
    if (bytes != 0) {
        buffers.push_back({on, bytes});
    }
    return *this;
}

CardProgram& CardProgram::keeps_in_l1_small(uint64_t bytes) {
    l1_small.push_back(bytes);
    return *this;
}

CardProgram& CardProgram::does(Work done) {
    work = std::move(done);
    knows_its_work = true;
    return *this;
}

CardProgram& CardProgram::maps(const std::vector<Tensor>& from, const Tensor& to) {
    std::ranges::transform(from, std::back_inserter(inputs), &Tensor::tensor_spec);
    outputs.push_back(to.tensor_spec());
    return *this;
}

CardProgram& CardProgram::shrinks_with(Knob knob) {
    knobs.push_back(std::move(knob));
    return *this;
}

std::string CardProgram::advice(uint64_t room) const {
    std::string text;
    for (const Knob& knob : knobs) {
        for (uint64_t value = knob.value; value-- > 1;) {
            if (const std::optional<uint64_t> bytes = knob.bytes_with(value); bytes && *bytes <= room) {
                text +=
                    fmt::format("{} {} from {} to {} ({} B)", text.empty() ? "They would fit if you lowered" : ", or",
                                knob.name, knob.value, value, *bytes);
                break;
            }
        }
    }
    return text;
}

}  // namespace tilework
