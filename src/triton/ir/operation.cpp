#include "tilework/triton/ir/operation.hpp"

#include <unordered_map>

#include "tilework/triton/ir/diagnostic.hpp"
#include "tilework/triton/ir/op_table.hpp"

namespace tilework::triton {
namespace {

/// Uses are pointed at the copies last, since a block may use what a later one defines.
class ModuleCopier {
public:
    std::unique_ptr<Operation> copy(const Operation& root) {
        auto made = std::make_unique<Operation>(Operation{root.kind});
        fill(*made, root);
        for (Operation* op : operations_) {
            redirect(op->operands);
            for (Successor& successor : op->successors) {
                successor.block = blocks_.at(successor.block);
                redirect(successor.arguments);
            }
        }
        return made;
    }

private:
    void redirect(std::vector<Value*>& uses) const {
        for (Value*& use : uses) {
            use = values_.at(use);
        }
    }

    void fill(Operation& to, const Operation& from) {
        operations_.push_back(&to);
        to.operands = from.operands;
        to.attributes = from.attributes;
        to.successors = from.successors;
        to.location = from.location;
        to.source_offset = from.source_offset;
        to.unknown_name = from.unknown_name;
        for (const auto& result : from.results) {
            values_[result.get()] = to.add_result(result->type);
        }
        to.regions.resize(from.regions.size());
        for (size_t i = 0; i < from.regions.size(); ++i) {
            for (const Block& block : from.regions[i]) {
                fill(to.add_block(i), block);
            }
        }
    }

    void fill(Block& to, const Block& from) {
        blocks_[&from] = &to;
        for (const auto& argument : from.arguments) {
            Value* made = values_[argument.get()] = to.add_argument(argument->type);
            made->location = argument->location;
        }
        for (const Operation& op : from.operations) {
            fill(to.insert(to.operations.end(), op.kind, {}, {}), op);
        }
    }

    std::vector<Operation*> operations_;
    std::unordered_map<const Value*, Value*> values_;
    std::unordered_map<const Block*, Block*> blocks_;
};

}  // namespace

std::optional<FilePosition> users_position(const Location& location) {
    if (location == nullptr) {
        return std::nullopt;
    }
    if (location->kind == LocationNode::Kind::File) {
        const bool is_tritons = location->position.file.find("/triton/language/") != std::string::npos;
        return is_tritons ? std::nullopt : std::optional(location->position);
    }
    for (const Location& child : location->children) {
        if (auto position = users_position(child)) {
            return position;
        }
    }
    return std::nullopt;
}

std::string_view Operation::name() const { return kind == OpKind::Unknown ? unknown_name : row_of(kind).name; }

Value* Operation::add_result(Type type) {
    return results.emplace_back(std::make_unique<Value>(Value{std::move(type), this})).get();
}

Block& Operation::add_block(size_t region) {
    if (region >= regions.size()) {
        regions.resize(region + 1);
    }
    Block& block = regions[region].emplace_back();
    block.parent = this;
    return block;
}

Value* Block::add_argument(Type type) {
    return arguments.emplace_back(std::make_unique<Value>(Value{std::move(type), nullptr, this})).get();
}

Operation& Block::insert(std::list<Operation>::iterator before, OpKind kind, std::vector<Value*> operands,
                         const std::vector<Type>& results, Attributes attributes, Location location) {
    Operation& op = *operations.insert(before, Operation{.kind = kind,
                                                         .operands = std::move(operands),
                                                         .attributes = std::move(attributes),
                                                         .location = std::move(location),
                                                         .parent = this});
    // A message about an op that a pass made points at the op beside it.
    op.source_offset = before != operations.end() ? before->source_offset
                       : parent != nullptr        ? parent->source_offset
                                                  : 0;
    for (const Type& type : results) {
        op.add_result(type);
    }
    return op;
}

Value* mask_of(const Operation& access) {
    using enum OpKind;
    const size_t place = access.kind == Load || access.kind == AtomicLoad ? 1 : 2;
    const bool may_have_one = access.kind != AtomicCas && access.kind != AtomicPoll;
    return may_have_one && place < access.operands.size() ? access.operands[place] : nullptr;
}

void walk(const Operation& operation, FunctionRef<void(const Operation&)> visit) {
    visit(operation);
    for (const Region& region : operation.regions) {
        for (const Block& block : region) {
            for (const Operation& inner : block.operations) {
                walk(inner, visit);
            }
        }
    }
}

std::unique_ptr<Operation> copy_isolated(const Operation& operation) { return ModuleCopier().copy(operation); }

Module Module::clone() const { return {copy_isolated(*root), source}; }

Operation* Module::function(std::string_view name) const {
    for (Block& block : root->regions.at(0)) {
        for (Operation& op : block.operations) {
            const auto* symbol = op.find<std::string>("sym_name");
            if (op.kind == OpKind::Func && symbol != nullptr && *symbol == name) {
                return &op;
            }
        }
    }
    return nullptr;
}

void Module::refuse(const Operation& operation, std::string_view message) const {
    if (const auto position = users_position(operation.location)) {
        throw std::runtime_error(printable(fmt::format("{}:{}: error: {}", position->file, position->line, message)));
    }
    if (source == nullptr) {
        throw std::runtime_error(printable(message));
    }
    throw Diagnostic(*source, operation.source_offset, message);
}

}  // namespace tilework::triton
