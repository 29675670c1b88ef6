#pragma once

#include <list>
#include <optional>

#include "tilework/base/function_ref.hpp"
#include "tilework/triton/ir/attribute.hpp"
#include "tilework/triton/ir/op_kind.hpp"

// Every era's syntax is read into this one form. Operands and attributes have the order and the names of today's
// generic form: `value`, `predicate`, `axis`, `start` and `end`, `order`, `reverse`, `rounding`, `atomic_rmw_op`,
// `sem`, `sym_name`, `function_type`, `callee` and so on. An optional operand is last, and simply absent. A region's
// terminator is always there, even where the text leaves it out.

#pragma GCC visibility push(default)

namespace tilework::triton {

struct Block;
struct Operation;

struct FilePosition {
    std::string file;
    uint32_t line = 0;
    uint32_t column = 0;
    bool operator==(const FilePosition&) const = default;
};

/// What `loc(...)` says. Null is `unknown`.
struct LocationNode;
using Location = std::shared_ptr<const LocationNode>;
struct LocationNode {
    enum class Kind : uint8_t { File, Name, CallSite, Fused };

    Kind kind;
    FilePosition position{};
    std::string name{};
    std::vector<Location> children{};  // of a call site, the callee and then the caller
};

/// The innermost position that is not in Triton's own library, if there is any.
std::optional<FilePosition> users_position(const Location& location);

/// An op's result, or a block's argument. Its address is its identity.
struct Value {
    Type type;
    Operation* definer = nullptr;  // null for an argument
    Block* owner = nullptr;        // null for a result
    Location location{};           // of an argument
};

/// Its first block is the entry.
using Region = std::list<Block>;

struct Successor {
    Block* block;
    std::vector<Value*> arguments;
};

struct Operation {
    OpKind kind;
    std::vector<Value*> operands{};  // a branch's exclude its successors' arguments
    std::vector<std::unique_ptr<Value>> results{};
    Attributes attributes{};
    std::vector<Region> regions{};
    std::vector<Successor> successors{};
    Location location{};
    uint32_t source_offset = 0;  // in the text that it was read from
    std::string unknown_name{};
    Block* parent = nullptr;

    std::string_view name() const;
    Value* result(size_t index = 0) const { return results[index].get(); }
    Value* add_result(Type type);
    /// Appends a block to a region, which is made if it is the next one.
    Block& add_block(size_t region);

    /// Null if it is absent, or not a `T`.
    template <class T>
    const T* find(std::string_view attribute) const {
        const auto found = attributes.find(attribute);
        return found == attributes.end() ? nullptr : std::get_if<T>(&found->second.value);
    }
    int64_t integer(std::string_view attribute, int64_t otherwise = 0) const {
        const auto* number = find<Number>(attribute);
        return number != nullptr ? number->as_integer() : otherwise;
    }
};

struct Block {
    std::vector<std::unique_ptr<Value>> arguments{};
    std::list<Operation> operations{};
    Operation* parent = nullptr;

    Value* add_argument(Type type);
    Operation& insert(std::list<Operation>::iterator before, OpKind kind, std::vector<Value*> operands,
                      const std::vector<Type>& results, Attributes attributes = {}, Location location = {});
};

/// Of a load, a store or an atomic. Null if it has none.
Value* mask_of(const Operation& access);

/// Visits an op, and then all within it in the order of the text.
void walk(const Operation& operation, FunctionRef<void(const Operation&)> visit);

/// Of a function or a module, which uses no value from outside.
std::unique_ptr<Operation> copy_isolated(const Operation& operation);

/// The text of a module, for messages.
struct Source {
    std::string name;
    std::string text;
    uint32_t first_line = 1;  // in its file
};

struct Module {
    std::unique_ptr<Operation> root;  // a builtin.module
    std::shared_ptr<const Source> source;

    Module clone() const;
    /// Null if there is none.
    Operation* function(std::string_view name) const;
    /// Throws a std::runtime_error that shows the op's Python line, or else its line of the IR with a caret.
    [[noreturn]] void refuse(const Operation& operation, std::string_view message) const;
};

}  // namespace tilework::triton

#pragma GCC visibility pop
