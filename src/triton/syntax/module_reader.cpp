#include "tilework/triton/syntax/module_reader.hpp"

#include <algorithm>

#include "tilework/triton/ir/op_table.hpp"
#include "tilework/triton/syntax/eras.hpp"

namespace tilework::triton {

std::unique_ptr<Operation> ModuleReader::read() {
    auto root = std::make_unique<Operation>(Operation{OpKind::Module});
    Block& top = root->add_block(0);
    names_.open_region(true);
    while (!at_end()) {
        if (!take_definition()) {
            read_operation(top);
        }
    }
    names_.close_region();
    names_.link(*root);
    fill_locations();
    for (Operation* yield : implied_yields_) {
        yield->location = yield->parent->parent->location;
    }
    if (top.operations.size() != 1 || top.operations.front().kind != OpKind::Module) {
        return root;
    }
    auto only = std::make_unique<Operation>(std::move(top.operations.front()));
    only->parent = nullptr;
    for (Region& region : only->regions) {
        for (Block& block : region) {
            block.parent = only.get();
        }
    }
    return only;
}

ModuleReader::NewName ModuleReader::read_new_name() {
    const size_t offset = here();
    return {name('%'), offset};
}

void ModuleReader::define_all(const std::vector<NewName>& names, std::span<const std::unique_ptr<Value>> values) {
    for (const NewName& one : names) {
        names_.define(one.name, one.offset, values.first(one.count));
        values = values.subspan(one.count);
    }
}

void ModuleReader::read_operation(Block& block) {
    std::vector<NewName> results;
    size_t count = 0;
    if (peek() == '%') {
        list_until("=", [&] {
            results.push_back(read_new_name());
            count += results.back().count = take(":") ? natural() : 1;
        });
    }
    const size_t start = here();
    const bool is_generic = peek() == '"';
    const std::string spelled = is_generic ? string() : std::string(word());
    if (spelled.empty()) {
        move_to(start);
        expected("an op");
    }
    Operation& op = block.insert(block.operations.end(), kind_ever_named(spelled), {}, {});
    op.source_offset = static_cast<uint32_t>(start);
    op.unknown_name = op.kind == OpKind::Unknown ? spelled : "";
    const Format format = format_of(op.kind);
    if (is_generic) {
        read_generic(op);
    } else if (format[0] == "generic") {
        fail_at(start, op.kind == OpKind::Unknown ? fmt::format("the op '{}' is unknown", spelled)
                                                  : fmt::format("'{}' has only the generic form", spelled));
    } else if (format[0] == "custom") {
        read_custom(op);
    } else {
        Progress progress;
        follow(format, op, progress);
    }
    optional_location(op.location);
    modernize(op, spelled);
    if (!results.empty() && count != op.results.size()) {
        fail_at(results[0].offset, fmt::format("'{}' has {} results here, not {}", spelled, op.results.size(), count));
    }
    define_all(results, op.results);
}

ModuleReader::NewName ModuleReader::read_argument(Block& block, Attributes* attributes) {
    const NewName argument = read_new_name();
    expect(":");
    Value* value = block.add_argument(type());
    if (attributes != nullptr) {
        optional_dictionary(*attributes);
    }
    optional_location(value->location);
    return argument;
}

void ModuleReader::read_region(Operation& op, size_t index, const std::vector<NewName>& arguments) {
    const Level level(*this);
    op.regions.resize(std::max(op.regions.size(), index + 1));
    expect("{");
    names_.open_region(has_trait(op.kind, Trait::Isolated));
    Region& region = op.regions[index];
    if (!arguments.empty()) {
        define_all(arguments, region.front().arguments);
    } else {
        region.clear();
    }
    while (!take("}")) {
        if (peek() == '^') {
            Block& block = names_.read_label(op, index);
            std::vector<NewName> own;
            if (take("(")) {
                list_until(")", [&] { own.push_back(read_argument(block)); });
            }
            expect(":");
            define_all(own, block.arguments);
        } else if (at_end()) {
            expected("'}'");
        } else {
            read_operation(region.empty() ? op.add_block(index) : region.back());
        }
    }
    names_.close_region();
}

void ModuleReader::read_yielding_region(Operation& op, size_t index, const std::vector<NewName>& arguments) {
    read_region(op, index, arguments);
    Block& block = op.regions[index].empty() ? op.add_block(index) : op.regions[index].back();
    if (block.operations.empty() || !has_trait(block.operations.back().kind, Trait::Terminator)) {
        implied_yields_.push_back(&block.insert(block.operations.end(), OpKind::Yield, {}, {}));
    }
}

void ModuleReader::read_uses(std::vector<Value*>& uses) {
    for (size_t end = here(); peek() == '%';) {
        uses.push_back(names_.read_use());
        end = here();
        if (!take(",") || peek() != '%') {
            move_to(end);
            break;
        }
    }
}

void ModuleReader::require_types(std::span<Value* const> values, const std::vector<Type>& given, size_t offset) {
    if (values.size() != given.size()) {
        fail_at(offset, fmt::format("here are {} types for {} operands", given.size(), values.size()));
    }
    for (size_t i = 0; i < values.size(); ++i) {
        names_.require_type(values[i], given[i], offset);
    }
}

void ModuleReader::read_types_of(std::span<Value* const> values) {
    const size_t start = here();
    require_types(values, types(), start);
}

Value* ModuleReader::operand(const Operation& op, size_t index) const {
    if (index >= op.operands.size()) {
        fail_at(op.source_offset, fmt::format("'{}' op has too few operands: {}", op.name(), op.operands.size()));
    }
    return op.operands[index];
}

void ModuleReader::read_type_of(Value* value) {
    const size_t start = here();
    names_.require_type(value, type(), start);
}

void ModuleReader::add_results(Operation& op, const std::vector<Type>& results) {
    for (const Type& result : results) {
        op.add_result(result);
    }
}

FunctionType ModuleReader::read_signature(Operation& op) {
    const size_t start = here();
    FunctionType signature = function_type();
    require_types(op.operands, signature.inputs, start);
    add_results(op, signature.results);
    return signature;
}

void ModuleReader::set_attribute(Operation& op, std::string_view key, Attribute value) {
    if (!op.attributes.emplace(key, std::move(value)).second) {
        fail_at(op.source_offset, fmt::format("the attribute '{}' is given twice", key));
    }
}

void ModuleReader::read_generic(Operation& op) {
    expect("(");
    list_until(")", [&] { op.operands.push_back(names_.read_use()); });
    if (take("[")) {
        list_until("]", [&] { op.successors.push_back({names_.read_successor(), {}}); });
    }
    if (take("<")) {
        optional_dictionary(op.attributes);
        expect(">");
    }
    if (take("(")) {
        list_until(")", [&] { read_region(op, op.regions.size()); });
    }
    optional_dictionary(op.attributes);
    expect(":");
    read_signature(op);
}

}  // namespace tilework::triton
